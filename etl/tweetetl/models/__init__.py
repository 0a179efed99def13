"""Features, estimators, targets, one training loop, and model files."""
