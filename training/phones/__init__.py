"""Trains the shipped phone model: `python -m training.phones --help`."""
