"""Token mode: cuts isolated syllables out of the frames and labels them."""
