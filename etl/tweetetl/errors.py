"""What the library raises and warns with."""


class TweetetlError(Exception):
    """A fault in the input or the settings. The message says what, where, and what to do."""


class TweetetlWarning(UserWarning):
    """Something about the data that a user should know before trusting the result."""
