"""Open a gazetteer, a region or some areas from a shipped name, a file or a table."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tweetetl_gazetteer
from tweetetl_gazetteer import SHIPPED, Gazetteer, GazetteerError, Region, load, load_region

from ..errors import TweetetlError
from ..formats.layouts.roles import ALIASES
from ..formats.reading import read_table
from ..formats.values.numbers import numbers
from ..formats.values.strings import labels
from ..options import Settings, pick
from ..options.pipeline import OwnAreas
from ..options.types import Data, GazetteerLike, RegionLike

if TYPE_CHECKING:
    from tweetetl_gazetteer import Areas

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


def open_areas(settings: Settings) -> "Areas | None":
    """The areas that the options of `OwnAreas` name, if any."""
    own = pick(settings, OwnAreas)
    if (source := own.pop("areas")) is None:
        if any(own.values()):
            raise TweetetlError("--code-property, --name-property and --layer need --areas.")
        return None
    if isinstance(source, tweetetl_gazetteer.Areas):
        return source
    with gazetteer_errors():
        return tweetetl_gazetteer.load_areas(source, **own)


def recorded_areas(settings: Settings) -> Settings:
    """Those options for the manifest, from which a map can find the polygons again."""
    if (source := settings["areas"]) is None:
        return {}
    is_file = isinstance(source, str | os.PathLike)
    return pick(settings, OwnAreas) | {
        "areas": str(Path(source).absolute()) if is_file else "custom"
    }
