"""A recording with its corrections, and its totals. Nothing here knows the database."""
