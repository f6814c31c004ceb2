"""Training and evaluating token models."""
