"""Retrains a study's token model from its checked tokens, in a process of its own."""
