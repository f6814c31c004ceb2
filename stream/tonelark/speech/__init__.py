"""The speech encoder, and the alignment of what it hears to a text."""
