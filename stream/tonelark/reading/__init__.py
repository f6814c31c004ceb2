"""Reading mode: sentences, pauses, syllables, words and a running estimate of skill."""
