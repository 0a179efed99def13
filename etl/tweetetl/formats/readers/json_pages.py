"""Find the list of rows inside JSON objects that are pages of API results."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from .paths import Keys
from .table import Hints

_DEPTH = 4


def rows_path(objects: Sequence[dict[str, Any]], hints: Hints) -> Keys:
    """Return the keys that lead to the list, such as ("hits", "hits"); () if objects are rows."""
    rows = Counter[Keys]()
    for one in objects:
        path, count = _list_in(one, hints)
        rows[path] += count
        if rows[()] > 20 and len(rows) == 1:
            break
    return max(rows, key=lambda path: (rows[path], len(path)), default=())


def _list_in(page: dict[str, Any], hints: Hints) -> tuple[Keys, int]:
    """Return the path and length of an object's list of posts, or ((), 1) if it is a post.

    A page has few wanted keys of its own, but the objects in one of its lists have texts.
    """
    if isinstance(page.get("features"), list) and page.get("type") == "FeatureCollection":
        return ("features",), len(page["features"])
    own = _wanted(page, hints)
    if len(own) < (2 if "text" in own else 3):
        for path, value in _members(page):
            if isinstance(value, list):
                found = [_wanted(one, hints) for one in value[:20] if isinstance(one, dict)]
                if any("text" in one and len(one) > ("text" in own) for one in found):
                    return path, len(value)
    return (), 1


def _wanted(one: dict[str, Any], hints: Hints) -> dict[str, str]:
    values = (path for path, value in _members(one) if not isinstance(value, list | dict))
    return hints.match([path[-1] for path in values])


def _members(one: dict[str, Any]) -> Iterator[tuple[Keys, Any]]:
    """Each key's path and value, through inner objects, the shallowest first."""
    level: list[tuple[Keys, Any]] = [((), one)]
    for _ in range(_DEPTH):
        objects = [(path, value) for path, value in level if isinstance(value, dict)]
        level = [((*path, key), inner) for path, value in objects for key, inner in value.items()]
        yield from level
