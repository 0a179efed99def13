"""Shapefiles, GeoPackages and TopoJSON through pyogrio, and projections through pyproj."""

import warnings
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import GazetteerError
from .geojson import Features

_IN_AN_ARCHIVE = (".shp", ".gpkg", ".geojson", ".topojson", ".json")
# An edge that is straight on a projection is curved in degrees: by under a metre at this length.
_LONGEST_EDGE_M = 5000
_MOST_VERTICES = 50_000_000


def _library(name: str, purpose: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise GazetteerError(
            f"{purpose} needs the geo extra. In the project's folder: pip install '.[geo]'"
        ) from None


def read(path: Path, topojson: bytes | None, layer: str | None) -> Features:
    """The features in a layer of a file, or of the `topojson` that it unpacks to.

    `layer` is needed only if several have polygons.
    """
    pyogrio = _library("pyogrio", f"{path} is not GeoJSON, so it")
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # GDAL's remarks.
            layers = {
                name: source
                for source in ([topojson] if topojson else _members(path))
                for name, kind in pyogrio.list_layers(source)
                if kind and "Point" not in kind and "Line" not in kind
            }
            layer = _chosen(list(layers), layer, path)
            meta, _, shapes, columns = pyogrio.raw.read(
                layers[layer], layer=layer, force_2d=True, datetime_as_string=True
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        cause = str(error).partition("; It might help")[0].partition(" Set SHAPE_RESTORE")[0]
        raise GazetteerError(
            f"cannot read {path} as GeoJSON, TopoJSON, a shapefile or a GeoPackage: {cause}"
        ) from None
    values = {name: column.tolist() for name, column in zip(meta["fields"], columns, strict=True)}
    properties = [{name: own[row] for name, own in values.items()} for row in range(len(shapes))]
    geometries = shapely.from_wkb(shapes, on_invalid="fix")
    return Features(properties, _on_the_globe(geometries) if topojson else geometries, meta["crs"])


def _members(path: Path) -> list[str]:
    """GDAL's names for the datasets in a file. It would not look inside a zip's folders."""
    if not zipfile.is_zipfile(path):
        return [str(path.absolute())]
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
    for ending in _IN_AN_ARCHIVE:
        if found := [name for name in names if name.lower().endswith(ending)]:
            return [f"/vsizip/{{{path.absolute()}}}/{name}" for name in found]
    return []


def _chosen(layers: list[str], wanted: str | None, path: Path) -> str:
    if not layers:
        raise GazetteerError(f"{path} holds no polygons")
    matching = [name for name in layers if wanted is None or name.lower() == wanted.lower()]
    if len(matching) != 1:
        problem = f"has no layer {wanted!r}" if wanted else "has several layers"
        raise GazetteerError(f"{path} {problem}. Choose with --layer, from: {', '.join(layers)}")
    return matching[0]


def to_degrees(geometries: Any, crs: Any, where: str) -> Any:
    """Geometries in the coordinate system `crs`, as longitudes and latitudes on WGS 84."""
    pyproj = _library("pyproj", f"{where} is not in WGS 84, so it")
    try:
        system = pyproj.CRS(crs)
        transformer = pyproj.Transformer.from_crs(system, 4326, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise GazetteerError(f"{where} has an unknown coordinate system: {error}") from None
    longest = _LONGEST_EDGE_M / system.axis_info[0].unit_conversion_factor
    if system.is_projected and np.nansum(shapely.length(geometries)) / longest < _MOST_VERTICES:
        geometries = shapely.segmentize(geometries, longest)
    moved = shapely.transform(geometries, transformer.transform, interleaved=False)
    return _on_the_globe(moved) if system.is_projected else moved


def _on_the_globe(geometries: Any) -> Any:
    """Geometries whose edges take the short way round, cut at 180° so that they lie flat."""
    west, _, east, _ = shapely.bounds(geometries).T
    for at in np.flatnonzero((east - west > 180) & (west > -181) & (east < 181)):
        parts = shapely.get_parts(geometries[at])
        geometries[at] = shapely.GeometryCollection([*map(_cut_at_180, parts)])
    return geometries


def _cut_at_180(polygon: Any) -> Any:
    """A polygon whose outline leaps between 180° east and west, as a piece on each side."""
    lon = shapely.get_coordinates(polygon)[:, 0]
    steps = np.diff(lon)
    leaps = np.round(steps / 360) * (np.abs(steps) < 360)  # A map's own edge is no leap.
    if not leaps.any() or leaps.sum():  # One that goes round a pole has no two sides.
        return polygon
    whole = shapely.make_valid(
        shapely.transform(polygon, lambda x, y: (x % 360, y), interleaved=False)
    )
    east, west = (whole.intersection(shapely.box(x, -90, x + 180, 90)) for x in (0, 180))
    return shapely.union(
        east, shapely.transform(west, lambda x, y: (x - 360, y), interleaved=False)
    )
