"""Unicode text processing: bidirectional order, segmentation, shaping, and the layout of <text> elements."""
