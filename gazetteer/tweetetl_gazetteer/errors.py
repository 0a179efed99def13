"""The one exception that this package raises."""


class GazetteerError(ValueError):
    """Bad input. The message says what was wrong, where, and what to do."""
