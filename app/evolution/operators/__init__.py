"""Mutation and crossover of derivations. registry.py names the operators and applies them."""
