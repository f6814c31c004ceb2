"""Sentence boundaries, from screens or from the audio."""
