"""Where `english/g2p.py` and `speech/large.py` find English's spoken forms."""

from tonelark.languages.english.spoken import spoken_english

__all__ = ["spoken_english"]
