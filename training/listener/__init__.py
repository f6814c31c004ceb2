"""Trains the network that detects speech and tracks pitch."""
