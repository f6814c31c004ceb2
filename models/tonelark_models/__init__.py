"""Arrays in, labels out: estimators, shipped weights and their cards."""
