"""What the service keeps: studies, streams, events, audio, corrections and keys."""
