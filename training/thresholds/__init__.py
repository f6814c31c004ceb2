"""Fits the numbers that turn the networks' curves into tokens, syllables and sentences."""
