"""Rows' points or shapes as the geometry of GeoJSON and GeoParquet, for QGIS and geopandas."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Flags, Floats, floats
from ...errors import TweetetlError

SHAPE = "__shape"  # A column of WKB, which takes the place of the points.
_WKB_POINT = np.dtype([("little_endian", "u1"), ("kind", "<u4"), ("x", "<f8"), ("y", "<f8")])


def _points(rows: pa.RecordBatch) -> tuple[Floats, Floats, Flags]:
    """Longitudes, latitudes, and which rows have a position on Earth."""
    if not {"lat", "lon"} <= set(rows.schema.names):
        raise TweetetlError("These rows have no lat and lon, so they cannot be saved as points.")
    lon, lat = (floats(rows[axis].cast(pa.float64())) for axis in ("lon", "lat"))
    return lon, lat, (np.abs(lon) <= 180) & (np.abs(lat) <= 90)


def with_geometry(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Add GeoParquet's `geometry` column and metadata. An old one becomes `source_geometry`."""
    if SHAPE in rows.schema.names:
        rows, wkb, kinds = rows.drop_columns(SHAPE), rows[SHAPE], []
    else:
        lon, lat, placed = _points(rows)
        points, kinds = np.ones(len(rows), _WKB_POINT), ["Point"]
        points["x"], points["y"] = lon, lat
        wkb = pa.array(points.view("V21"), pa.binary(21), mask=~placed).cast(pa.binary())
    names = [f"source_{name}" if name == "geometry" else name for name in rows.schema.names]
    rows = rows.rename_columns(names).append_column("geometry", wkb)
    # With no `crs`, coordinates are longitude and latitude on WGS 84.
    columns = {"geometry": {"encoding": "WKB", "geometry_types": kinds}}
    described = {"version": "1.0.0", "primary_column": "geometry", "columns": columns}
    return rows.replace_schema_metadata({"geo": json.dumps(described)})


def geometries(rows: pa.RecordBatch) -> Iterable[Any]:
    """Each row's GeoJSON geometry, as msgspec can encode it, or None."""
    if SHAPE in rows.schema.names:
        import msgspec
        import shapely

        shapes = shapely.orient_polygons(shapely.from_wkb(rows[SHAPE].to_pylist()))
        return (text and msgspec.Raw(text) for text in shapely.to_geojson(shapes))
    return (
        {"type": "Point", "coordinates": [lon, lat]} if placed else None
        for lon, lat, placed in zip(*(part.tolist() for part in _points(rows)), strict=True)
    )
