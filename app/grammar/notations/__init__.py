"""A parser for each grammar notation, and the EBNF writer."""
