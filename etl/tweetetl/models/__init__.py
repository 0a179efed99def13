"""Features, models, metrics and model files."""
