"""Put numbers and users' text into messages."""

import re
from collections.abc import Mapping
from typing import Any

# What a terminal would obey: control characters, and those that turn text around.
_COMMANDS = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """As "1 city" or "2,391 cities". The plural adds an s unless it is given."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def harmless(text: str, spare: str = "") -> str:
    """With a space for each character that a terminal would act on, other than those in `spare`."""
    return re.sub(_COMMANDS, lambda found: found[0] if found[0] in spare else " ", text)


def encodable(text: str) -> str:
    """With U+FFFD for each lone surrogate: half an emoji, or a stray byte in a file's name."""
    return text if text.isascii() else re.sub(r"[\ud800-\udfff]", "\ufffd", text)


def located_table(located: Mapping[str, Any]) -> list[list[str]]:
    """The scores in a manifest's "located" entry, as a header and a row for each source."""
    columns = {
        "rows": ("rows", ","),
        "answered": ("answered", ".1%"),
        "median_km": ("median km", ",.1f"),
        "within_25km": ("within 25 km", ".1%"),
        "within_161km": ("within 161 km", ".1%"),
        "calibration_error": ("calibration error", ".1%"),
    }
    rows = [
        [
            source,
            *(format(own[key], style) if key in own else "" for key, (_, style) in columns.items()),
        ]
        for source, own in located["scores"].items()
    ]
    return [["source", *(label for label, _ in columns.values())], *rows]


def placed_by(located: Mapping[str, Any]) -> str:
    """From the same entry, as "855 by geotag, 6,246 by profile"."""
    return ", ".join(f"{rows:,} by {source}" for source, rows in located["rows"].items())
