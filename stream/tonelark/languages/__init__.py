"""All that belongs to one language: spoken forms, sounds, syllables and norms."""
