"""Read the polygons of a file or a document, as valid shapes in degrees."""

import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import shapely

from ..errors import GazetteerError
from ..sphere import on_earth
from . import geojson, sizes
from .geojson import Features

# A path, a parsed GeoJSON document, or an object with `__geo_interface__`, such as a GeoDataFrame.
Polygons = Mapping[str, Any] | str | os.PathLike[str] | Any
# Exporters round 180 up by a hair, which is no sign of a projected file.
TOLERANCE_DEGREES = 1e-6
# WGS 84, and the datums of Europe and North America, which are within two metres of it.
_IN_DEGREES = r"(?i).*\b(CRS84|EPSG:[\d.]*:?(4326|4258|4269))"
_NOT_JSON = (".shp", ".zip", ".gpkg", ".fgb", ".kml", ".gml", ".gdb", ".parquet", ".geoparquet")


def read_polygons(source: Polygons, layer: str | None = None) -> list[tuple[dict[str, Any], Any]]:
    """The (properties, shapely geometry) of each feature that has an area, repaired if invalid.

    JSON may be gzipped. Raises GazetteerError if the source is unreadable or too large, has no
    polygons, or is not in degrees and names no projection.
    """
    where = name_of(source)
    try:
        properties, geometries, crs = _features(source, layer)
    except GazetteerError:
        raise
    except OSError as error:
        raise GazetteerError(f"cannot read {where}: {error.strerror or error}") from None
    except (
        *(ValueError, TypeError, LookupError, AttributeError, EOFError, RecursionError),
        *(zlib.error, zipfile.BadZipFile, shapely.errors.ShapelyError),
    ) as error:
        raise GazetteerError(f"{where} is not valid GeoJSON: {error}") from None
    if crs and not re.fullmatch(_IN_DEGREES, str(crs)):
        from .gis import to_degrees

        geometries = to_degrees(geometries, crs, where)
    lon, lat = np.abs(shapely.get_coordinates(geometries).T) - TOLERANCE_DEGREES
    if not on_earth(lat, lon).all():
        raise GazetteerError(
            f"{where} has coordinates that are not [longitude, latitude] in degrees: "
            "convert it to WGS 84 (EPSG:4326), from -180 to 180, or save it with its projection, "
            "which a shapefile keeps in its .prj"
        )
    is_polygonal = np.isin(shapely.get_type_id(geometries), [3, 6])
    for at in np.flatnonzero(~(is_polygonal & shapely.is_valid(geometries))):
        geometries[at] = _repaired(geometries[at])
    has_area = np.flatnonzero(~shapely.is_empty(geometries))
    if not len(has_area):
        raise GazetteerError(f"{where} holds no polygons")
    return [(properties[at], geometries[at]) for at in has_area]


def name_of(source: Polygons) -> str:
    """What an error calls it."""
    return str(source) if isinstance(source, str | os.PathLike) else "the GeoJSON"


def _features(source: Polygons, layer: str | None) -> Features:
    if not isinstance(source, str | os.PathLike):
        document = getattr(source, "__geo_interface__", source)
        features = geojson.parse(msgspec.json.encode(document, enc_hook=_plain))
        return features._replace(crs=getattr(source, "crs", features.crs))
    path, content = Path(source), None
    path.stat()  # GDAL must not take a missing file's name for an address.
    sizes.check_stored(path)
    if path.suffix.lower() not in _NOT_JSON and not path.is_dir():
        content = geojson.standard(sizes.read(path))
        if not geojson.is_topojson(content):
            return geojson.parse(content)
        sizes.check_arcs(path, content)
    from . import gis

    return gis.read(path, content, layer)


def _plain(value: Any) -> Any:
    """What JSON can hold of a value that it has no type for."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _repaired(geometry: Any) -> Any:
    """All that a geometry's outlines enclose, less its holes. Lines and points enclose nothing."""
    if geometry is not None and geometry.geom_type == "GeometryCollection":
        return shapely.union_all([shapely.Polygon(), *map(_repaired, geometry.geoms)])
    if shapely.get_dimensions(geometry) < 2:
        return shapely.Polygon()
    return shapely.make_valid(geometry, method="structure", keep_collapsed=False)
