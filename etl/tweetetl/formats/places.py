"""Positions held in one cell: a GeoJSON point, or the box around a place."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import haversine_km

from ..arrays import Flags, Floats, flags
from ..records import STRING

# Corner to corner. Twitter's box for London is about 75 km, and for Houston about 100.
MAX_BOX_KM = 110.0
_NOT_CITIES = ["admin", "country"]
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")


def _corners(cell: object) -> tuple[float, ...]:
    """West, south, east and north of any nest of longitude, latitude pairs."""
    found = [float(number) for number in _NUMBER.findall(str(cell))]
    lons, lats = found[::2], found[1::2]
    if not lats or len(lons) != len(lats) or not all(map(math.isfinite, found)):
        return (math.nan,) * 4
    west, east = min(lons), max(lons)
    if east - west > 180:  # It lies across the 180th meridian.
        west, east = east, west + 360
    return west, min(lats), east, max(lats)


def centres(cells: pa.Array, kinds: pa.Array | None = None) -> tuple[Floats, Floats, Flags]:
    """Each cell's centre, NaN if it is too wide to mean one city, and which cells hold any."""
    if cells.type != STRING:
        cells = pa.array(map(str, cells.to_pylist()), STRING)
    coded = cells.fill_null("").dictionary_encode()
    boxes = np.array([_corners(cell) for cell in coded.dictionary.to_pylist()]).reshape(-1, 4)
    west, south, east, north = boxes[coded.indices.to_numpy()].T
    coarse = haversine_km(south, west, north, east) > MAX_BOX_KM
    if kinds is not None:
        coarse |= flags(pc.is_in(pc.ascii_lower(kinds), value_set=pa.array(_NOT_CITIES)))
    lat, lon = (south + north) / 2, (west + east) / 2
    lon = np.where((lon > 180) & (west <= 180), lon - 360, lon)
    return np.where(coarse, np.nan, lat), np.where(coarse, np.nan, lon), ~np.isnan(west)
