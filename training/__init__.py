"""Rebuilds the shipped neural models. Needs PyTorch, and is not part of the wheel."""
