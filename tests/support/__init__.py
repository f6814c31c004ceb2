"""What tests share: real servers, synthetic signals and the outside corpora."""
