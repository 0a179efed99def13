"""Rows' positions as the points of GeoJSON and GeoParquet, which QGIS and geopandas open."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Flags, Floats, floats
from ...errors import TweetetlError

# With no `crs`, coordinates are longitude and latitude on WGS 84.
_GEOPARQUET = {
    "version": "1.0.0",
    "primary_column": "geometry",
    "columns": {"geometry": {"encoding": "WKB", "geometry_types": ["Point"]}},
}
_WKB_POINT = np.dtype([("little_endian", "u1"), ("kind", "<u4"), ("x", "<f8"), ("y", "<f8")])


def _points(rows: pa.RecordBatch) -> tuple[Floats, Floats, Flags]:
    """Longitudes, latitudes, and which rows have a position on Earth."""
    if not {"lat", "lon"} <= set(rows.schema.names):
        raise TweetetlError("These rows have no lat and lon, so they cannot be saved as points.")
    lon, lat = (floats(rows[axis].cast(pa.float64())) for axis in ("lon", "lat"))
    return lon, lat, (np.abs(lon) <= 180) & (np.abs(lat) <= 90)


def with_points(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Add GeoParquet's `geometry` column and metadata. An old one becomes `source_geometry`."""
    lon, lat, placed = _points(rows)
    points = np.ones(len(rows), _WKB_POINT)
    points["x"], points["y"] = lon, lat
    wkb = pa.array(points.view("V21"), pa.binary(21), mask=~placed).cast(pa.binary())
    names = [f"source_{name}" if name == "geometry" else name for name in rows.schema.names]
    rows = rows.rename_columns(names).append_column("geometry", wkb)
    return rows.replace_schema_metadata({"geo": json.dumps(_GEOPARQUET)})


def features(rows: pa.RecordBatch, properties: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Yield a GeoJSON feature for each row, given each row's properties."""
    points = zip(*(part.tolist() for part in _points(rows)), properties, strict=True)
    for lon, lat, placed, own in points:
        point = {"type": "Point", "coordinates": [lon, lat]} if placed else None
        yield {"type": "Feature", "geometry": point, "properties": own}
