"""Converts a derived text to a safe, portable SVG, renders SVG to pixels, and decodes photos.

Imports point down this list: `finish`; `overlay` and `raster`; `render`; `renderers`; `text`; `svg`;
`font_registry`.
"""
