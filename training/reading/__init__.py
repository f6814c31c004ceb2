"""Rebuilds the shipped reading models: `python -m training.reading CORPORA WORK`."""
