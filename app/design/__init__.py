"""A grammar with its parameters, the designs that it generates, and their export."""
