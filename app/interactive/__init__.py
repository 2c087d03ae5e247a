"""Interactive evolution: breeds the next generation from selected designs, and learns preferences."""
