"""Maps a list of codons to a derivation: the text of a design and the tree of choices behind it."""
