"""Stretches of speech, pauses and syllable nuclei."""
