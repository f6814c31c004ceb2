"""Scores the word follower on speakers that it has never heard."""
