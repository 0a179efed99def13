"""Tables that pandas or R saved as one JSON object."""

from itertools import islice
from typing import Any


def rows_of_frame(frame: dict[str, Any]) -> list[Any] | None:
    """The rows of a table that pandas or R saved as one object: by column, by index or split."""
    parts = list(frame.values())
    if isinstance(frame.get("columns"), list) and isinstance(frame.get("data"), list):
        rows = (row for row in frame["data"] if isinstance(row, list))
        return [dict(zip(map(str, frame["columns"]), row, strict=False)) for row in rows]
    if parts and all(isinstance(part, dict) and part for part in parts):
        if all(map(str.isdigit, frame)):
            return parts
        if all(key.isdigit() for part in parts for key in islice(part, 5)):
            return [{name: part.get(key) for name, part in frame.items()} for key in parts[0]]
    lists = all(isinstance(part, list) and part and not isinstance(part[0], dict) for part in parts)
    if lists and len(set(map(len, parts))) == 1:
        return [dict(zip(frame, row, strict=True)) for row in zip(*parts, strict=True)]
    return None
