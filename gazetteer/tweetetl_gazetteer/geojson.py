"""Read polygons from GeoJSON."""

import gzip
import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from .errors import GazetteerError
from .sphere import on_earth

GeoJSON = Mapping[str, Any] | str | os.PathLike[str]
# Exporters round 180 up by a hair, which is no sign of a projected file.
TOLERANCE_DEGREES = 1e-6


def read_polygons(source: GeoJSON) -> list[tuple[dict[str, Any], Any]]:
    """The (properties, shapely geometry) of each feature that has an area, repaired if invalid.

    `source` is a parsed document or the path of a file, plain or gzipped. Raises GazetteerError if
    it is unreadable, is not in degrees, or has no polygons.
    """
    where = "the GeoJSON" if isinstance(source, Mapping) else str(source)
    try:
        document = source if isinstance(source, Mapping) else _parse(Path(source))
        features = _features(document)
    except OSError as error:
        raise GazetteerError(f"cannot read {where}: {error.strerror or error}") from None
    except (
        *(ValueError, TypeError, LookupError, AttributeError, EOFError, RecursionError),
        *(zlib.error, shapely.errors.ShapelyError),
    ) as error:
        raise GazetteerError(f"{where} is not valid GeoJSON: {error}") from None

    polygons = []
    for properties, geometry in features:
        lon, lat = np.abs(shapely.get_coordinates(geometry).T) - TOLERANCE_DEGREES
        if not on_earth(lat, lon).all():
            raise GazetteerError(
                f"{where} has coordinates that are not [longitude, latitude] in degrees: "
                "convert it to WGS 84 (EPSG:4326), from -180 to 180"
            )
        if not (area := _polygonal_part(geometry)).is_empty:
            polygons.append((properties, area))
    if not polygons:
        raise GazetteerError(f"{where} holds no polygons")
    return polygons


def _parse(path: Path) -> Any:
    content = path.read_bytes()
    return json.loads(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)


def _features(document: Any) -> list[tuple[dict[str, Any], Any]]:
    if not isinstance(document, Mapping) or "type" not in document:
        raise ValueError('expected an object with a "type"')
    if document["type"] == "FeatureCollection":
        return [found for feature in document["features"] for found in _features(feature)]
    geometry = document["geometry"] if document["type"] == "Feature" else document
    with np.errstate(invalid="ignore"):
        return [(dict(document.get("properties") or {}), shape(geometry))] if geometry else []


def _polygonal_part(geometry: Any) -> Any:
    if geometry.geom_type == "GeometryCollection":
        return shapely.union_all([_polygonal_part(part) for part in geometry.geoms])
    if shapely.get_dimensions(geometry) < 2:
        return shapely.Polygon()
    if geometry.is_valid:
        return geometry
    return shapely.make_valid(geometry, method="structure", keep_collapsed=False)
