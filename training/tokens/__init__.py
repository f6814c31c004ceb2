"""Trains the neural token model."""
