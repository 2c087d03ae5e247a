"""The genetic algorithm: its driver, configuration, selection and operators. Independent of SVG."""
