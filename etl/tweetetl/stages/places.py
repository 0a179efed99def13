"""Open a gazetteer or a region from a shipped name, a file or a table."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tweetetl_gazetteer import SHIPPED, Gazetteer, GazetteerError, Region, load, load_region

from ..errors import TweetetlError
from ..formats.layouts.roles import ALIASES
from ..formats.reading import read_table
from ..formats.values.numbers import numbers
from ..formats.values.strings import labels
from ..options.types import Data, GazetteerLike, RegionLike

_NUMBERS = {
    "lat": f"lat latitude {ALIASES['lat']} centroidlat",
    "lon": f"lon longitude {ALIASES['lon']} centroidlon",
    "radius_km": "radiuskm radius",
    "area_km2": "areakm2 area",
    "population": "population pop",
}
_COLUMNS = {"name": "name city town place placename", **_NUMBERS}


@contextmanager
def gazetteer_errors(name: object = None) -> Iterator[None]:
    try:
        yield
    except GazetteerError as error:
        raise TweetetlError(f"{name}: {error}" if name else str(error)) from error


def place_columns(data: Data) -> dict[str, list[Any]]:
    """A table of places, saved in any way that a file of tweets may be."""
    table, columns = read_table(data, _COLUMNS, others=True), {}
    for name, chunks in zip(table.column_names, table.columns, strict=True):
        role, cells = name.lower(), labels(chunks.combine_chunks())
        found, unreadable = numbers(cells)
        numeric = (
            role != "name" and not unreadable.any() and role.endswith((*_NUMBERS, "_lat", "_lon"))
        )
        columns[role] = (
            found.tolist() if numeric and not cells.null_count else cells.fill_null("").to_pylist()
        )
    return columns


def shipped_name(gazetteer: GazetteerLike) -> str | None:
    return (
        gazetteer.lower() if isinstance(gazetteer, str) and gazetteer.lower() in SHIPPED else None
    )


def open_gazetteer(gazetteer: GazetteerLike) -> Gazetteer:
    if isinstance(gazetteer, Gazetteer):
        return gazetteer
    if name := shipped_name(gazetteer):
        return load(name)
    path = gazetteer if isinstance(gazetteer, str | os.PathLike) else None
    if path is not None and not Path(path).exists():
        raise TweetetlError(f"--gazetteer takes {', '.join(SHIPPED)} or a file; {path} is not one.")
    with gazetteer_errors(path):
        return Gazetteer.from_columns(place_columns(gazetteer))


def open_region(region: RegionLike) -> Region | None:
    if not isinstance(region, str | os.PathLike):
        return region
    with gazetteer_errors():
        return None if str(region).lower() == "any" else load_region(region)
