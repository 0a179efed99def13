"""Parse GeoJSON into features. `shapely.from_geojson` is slower, and refuses unclosed rings."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
import shapely

from ..arrays import Floats


class Features(NamedTuple):
    """Each feature's properties, and its shapely geometry, in the coordinate system `crs`.

    `crs` is anything that pyproj knows, or None if the file names none.
    """

    properties: list[dict[str, Any]]
    geometries: Any
    crs: Any


class _Object(msgspec.Struct):
    """Any GeoJSON object. Coordinates stay as bytes, so that only one feature's are ever lists."""

    type: str
    features: "list[_Object] | None" = None
    geometry: "_Object | None" = None
    geometries: "list[_Object]" = []
    coordinates: msgspec.Raw = msgspec.Raw(b"[]")
    properties: dict[str, Any] | list[Any] | None = None
    id: str | int | float | None = None
    crs: dict[str, Any] | None = None


class _Topology(msgspec.Struct):
    objects: msgspec.Raw = msgspec.Raw()


def standard(content: bytes) -> bytes:
    """JSON as its standard has it, from JSON with NaN, a byte order mark or UTF-16."""
    try:
        msgspec.json.decode(content, type=msgspec.Raw)
    except msgspec.DecodeError:
        return msgspec.json.encode(json.loads(content))
    return content


def is_topojson(content: bytes) -> bool:
    return b'"Topology"' in content and bool(msgspec.json.decode(content, type=_Topology).objects)


def parse(content: bytes) -> Features:
    """The features of a document, with only their polygons. Raises ValueError if it is invalid.

    A feature's own `id` counts as a property.
    """
    document = msgspec.json.decode(content, type=_Object)
    if document.type in ("FeatureCollection", "Topology") and document.features is None:
        raise ValueError(f"its {document.type} has no features")
    features = document.features if document.features is not None else [document]
    rings: list[Floats] = []
    ring_counts, polygon_counts = list[int](), list[int]()
    has_slivers = False
    for feature in features:
        # A ring of under three positions encloses nothing. Simplifying leaves such slivers.
        given = [polygon for polygon in _polygons(feature) if polygon and polygon[0]]
        polygons = [[r for r in polygon if len(r) > 2] for polygon in given if len(polygon[0]) > 2]
        has_slivers |= len(polygons) < len(given)
        rings += [_vertices(ring) for polygon in polygons for ring in polygon]
        ring_counts += map(len, polygons)
        polygon_counts.append(len(polygons))
    if has_slivers and not rings:
        raise ValueError("a ring needs three positions or more")
    geometries = np.full(len(features), shapely.MultiPolygon())
    if rings:
        with np.errstate(invalid="ignore"):
            closed = shapely.linearrings(np.concatenate(rings), indices=_owners([*map(len, rings)]))
        parts = shapely.polygons(closed, indices=_owners(ring_counts))
        shapely.multipolygons(parts, indices=_owners(polygon_counts), out=geometries)
    properties = [
        ({} if one.id is None else {"id": one.id}) | dict(one.properties or {}) for one in features
    ]
    return Features(properties, geometries, (document.crs or {}).get("properties", {}).get("name"))


def _polygons(one: _Object) -> Iterator[list[Any]]:
    """Yield the rings of each polygon in a feature or a geometry."""
    if one.type == "Polygon":
        yield msgspec.json.decode(one.coordinates)
    elif one.type == "MultiPolygon":
        yield from msgspec.json.decode(one.coordinates)
    for inner in [one.geometry] if one.geometry else one.geometries:
        yield from _polygons(inner)


def _vertices(ring: list[list[float]]) -> Floats:
    """A ring's positions as rows of x and y, without any heights."""
    if min(sizes := set(map(len, ring))) < 2:
        raise ValueError("a position needs two numbers")
    pairs = ring if sizes == {2} else (position[:2] for position in ring)
    return np.fromiter(chain.from_iterable(pairs), float).reshape(-1, 2)


def _owners(counts: list[int]) -> Any:
    """[2, 1] gives [0, 0, 1]."""
    return np.repeat(np.arange(len(counts)), counts)
