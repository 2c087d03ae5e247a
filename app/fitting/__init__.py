"""Photo fitting: searches for the codons whose picture is closest to a photo."""
