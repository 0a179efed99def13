"""Names to places. Start at `resolver.py`."""
