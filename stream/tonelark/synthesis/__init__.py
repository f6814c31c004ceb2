"""Synthetic speech whose boundaries, pitch and formants are known: for the demo and for tests."""

from tonelark.synthesis.english import reading
from tonelark.synthesis.mandarin import syllable, token_session
from tonelark.synthesis.speech import Segment, Speech

__all__ = ["Segment", "Speech", "reading", "syllable", "token_session"]
