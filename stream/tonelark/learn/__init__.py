"""From corpora through the analyzer to estimators, and their evaluation."""
