"""The headline and subtitle drawn over an SVG. The entry point is `builder.add_text_overlay`."""
