"""Tells the reader's voice from an examiner's or anyone else's."""
