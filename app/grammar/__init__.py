"""The grammar language: its syntax tree, a parser for each notation, validation and built-in functions."""
