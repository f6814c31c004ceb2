"""Trains the speech encoder: a larger Whisper encoder teaches a streaming one."""
