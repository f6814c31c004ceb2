"""From bytes to mono samples at 16 kHz: decoding, mixing, resampling and checks."""
