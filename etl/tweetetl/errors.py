"""What the library raises and warns with."""

from importlib.util import find_spec


class TweetetlError(Exception):
    """A fault in the input or the settings. The message says what, where, and what to do."""


class TweetetlWarning(UserWarning):
    """Something about the data that a user should know before trusting the result."""


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise TweetetlError(
            f"{purpose} needs the {extra} extra. In the project's folder: pip install '.[{extra}]'"
        )
