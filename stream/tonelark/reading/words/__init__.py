"""Follows a reader word by word: phones, their alignment to the text, and the teachers' scores."""
