"""Symbolic execution of a grammar, which yields the compiled search's model. Start at shape_model.py."""
