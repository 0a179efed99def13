"""Query, build, export and check gazetteers, from and to the files that users have."""

import json
import os
import re
from typing import Any, Unpack

import pyarrow as pa

import tweetetl_gazetteer as places
from tweetetl_gazetteer import Finding, FitReport, Gazetteer

from ..formats.writers.files import write_table
from ..formats.writers.staging import Staging
from ..options import resolve, takes
from ..options.pipeline import BuildOptions, Lookup
from ..options.types import Data, GazetteerLike, PathLike
from ..stages.places import gazetteer_errors, open_gazetteer, place_columns, shipped_name

_GEOJSON = r"(?i)\.(geo)?json(\.gz)?$"


def _save(gazetteer: Gazetteer, output: PathLike, source: object) -> None:
    with Staging([os.fspath(source)] if isinstance(source, str | os.PathLike) else []) as staging:
        if os.fspath(output).lower().endswith("json"):
            staging.reserve(output).write_text(json.dumps(places.to_geojson(gazetteer)))
        else:
            write_table(pa.table(places.to_columns(gazetteer)), output, staging)


@takes(BuildOptions)
def build_gazetteer(
    source: Data, output: PathLike | None = None, **options: Unpack[BuildOptions]
) -> tuple[Gazetteer, FitReport]:
    """Fit circles to a GeoJSON file's polygons, or to a table's areas or populations."""
    settings = resolve(options, BuildOptions)
    with gazetteer_errors():
        if isinstance(source, str | os.PathLike) and re.search(_GEOJSON, os.fspath(source)):
            built = places.build_from_geojson(source, **settings)
        else:
            built = places.build_from_columns(place_columns(source))
    if output is not None:
        _save(built[0], output, source)
    return built


def export_gazetteer(gazetteer: GazetteerLike, output: PathLike) -> None:
    """Write a table of circles or, if `output` ends in .geojson, their outlines."""
    _save(open_gazetteer(gazetteer), output, gazetteer)


def check_gazetteer(gazetteer: GazetteerLike) -> list[Finding]:
    """What is wrong with a table of places, or looks wrong."""
    loaded = isinstance(gazetteer, Gazetteer) or shipped_name(gazetteer)
    with gazetteer_errors():
        return places.check(open_gazetteer(gazetteer) if loaded else place_columns(gazetteer))


@takes(Lookup)
def lookup(lat: float, lon: float, **options: Unpack[Lookup]) -> dict[str, Any]:
    """The `city`, `country` and `distance_km` of one point, with None where there is no name."""
    settings = resolve(options, Lookup)
    gazetteer, countries = open_gazetteer(settings["gazetteer"]), places.countries()
    match = gazetteer.lookup([lat], [lon], settings["nearest"])
    (place,), (country,) = match.index, countries.locate([lat], [lon])
    return {
        "city": gazetteer.labels[place] if place >= 0 else None,
        "country": countries.names[country] if country >= 0 else None,
        "distance_km": float(match.distance_km[0]),
    }
