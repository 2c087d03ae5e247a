"""Compiles the rules of a grammar to Python functions. compiled_grammar.py is the entry point."""
