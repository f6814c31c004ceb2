"""Fits and scores the verdicts on words."""
