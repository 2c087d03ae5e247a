"""Parses, sanitises and normalises SVG. The entry point is `normalise.normalise_svg`."""
