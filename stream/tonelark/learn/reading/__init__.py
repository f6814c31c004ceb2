"""Training and evaluation of reading models."""
