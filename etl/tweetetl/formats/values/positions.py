"""Positions held in one cell: a pair, WKT, GeoJSON, a Python or R literal, or a place's box."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import countries, haversine_km, load

from ...arrays import Flags, Floats, floats
from .numbers import number
from .strings import MISSING, texts

Order = Literal["latlon", "lonlat"]

# Corner to corner. Twitter's box for London is about 75 km, and for Houston about 100.
MAX_BOX_KM = 110.0
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAMED_AXIS = rf"(?i)\b(lat(?:itude)?|lon(?:gitude|g)?|lng|x|y)\W*?({_NUMBER})"
_AXIS_KEYS = (("lo", "ln", "x"), ("la", "y"))  # How the names of longitude and latitude start.
_COMPASS_PAIR = r"(?i)^([^nsew]+[ns])[,;/ ]*([^nsew]+[ew])$"
# All that may stand around the numbers of a position.
_WORDS = r"(?i)srid=4326|type|coordinates|(multi)?(point|polygon)|bbox|loc|list|array|\b[cz]\b"
_AROUND_A_PAIR = " {}[]()\"':,typePointcoordinatesPOINTloc"
_MONGO_NUMBER = r"""\{\s*["']\$number\w+["']:\s*["']([^"']*)["']\s*\}"""
_INNER_KEYS = ("coordinates", "geometry", "geo", "point", "bounding_box", "boundingbox", "bbox")


class Extents(NamedTuple):
    """For each cell, the least and greatest of its first numbers, and of its second. NaN if none.

    `named` marks cells that say which axis is which, as {"lat": 53.8, "lon": -1.55} does. Their
    longitude is put first. `unreadable` marks cells that hold something else.
    """

    first: Floats  # Two rows: least and greatest.
    second: Floats
    is_box: Flags
    named: Flags
    unreadable: Flags

    @property
    def given(self) -> Flags:
        return ~np.isnan(self.first[0])

    def ordered(self, latitude_first: Flags) -> tuple[Floats, Floats]:
        """Return the latitudes (south, north) and the longitudes (west, east) of each cell."""
        swap = ~self.named & latitude_first
        return np.where(swap, self.first, self.second), np.where(swap, self.second, self.first)


def extents(column: pa.Array) -> Extents:
    """Parse a column of positions. Each distinct cell is parsed once."""
    coded = texts(column).dictionary_encode()
    found = _plain_pairs(coded.dictionary)
    if found is None:
        found = np.array([_extent(cell) for cell in coded.dictionary.to_pylist()]).reshape(-1, 7)
    which = coded.indices.fill_null(len(found)).to_numpy()
    rows = np.vstack([found, _extent("")])[which].T
    return Extents(rows[:2], rows[2:4], *rows[4:].astype(bool))


def _plain_pairs(cells: pa.Array) -> Floats | None:
    """What `_extent` gives, without a loop, if every cell is just two numbers and brackets."""
    inside = pc.replace_substring(pc.ascii_trim(cells, _AROUND_A_PAIR), ",", " ")
    parts = pc.ascii_split_whitespace(inside)
    if not (pc.list_value_length(parts).to_numpy() == 2).all():
        return None
    with suppress(pa.ArrowInvalid):
        pairs = floats(parts.flatten().cast(pa.float64())).reshape(-1, 2)
        if np.isfinite(pairs).all() and (pairs % 1).any(axis=1).all():
            return np.hstack([pairs.repeat(2, axis=1), np.zeros((len(pairs), 3))])
    return None


def _extent(cell: str) -> tuple[float, ...]:
    """One cell's row of `Extents`."""
    cell = re.sub(_MONGO_NUMBER, r"\1", cell)
    found, named = _numbers(cell.strip().replace("−", "-"))
    if len(found or ()) == 3:  # The third is a height.
        found = found and found[:2]
    if not found or len(found) % 2 or not all(map(math.isfinite, found)):
        return *(math.nan,) * 4, False, False, found != []
    first, second = found[::2], found[1::2]
    if len(found) == 8 and np.ptp(found[:4]) < np.ptp(first):  # R lists a box axis by axis.
        first, second = found[:4], found[4:]
    return min(first), max(first), min(second), max(second), len(found) > 2, named, False


def _numbers(cell: str) -> tuple[list[float] | None, bool]:
    """A cell's numbers, or None if it is no position; and whether it names its axes."""
    if cell.lower() in MISSING or re.fullmatch(
        r"(?i)(c|point)?([\W]|na|nan|none|null|empty)*", cell
    ):
        return [], False
    axes = {name.lower()[:2]: float(value) for name, value in re.findall(_NAMED_AXIS, cell)}
    lon, lat = (next((axes[k] for k in keys if k in axes), None) for keys in _AXIS_KEYS)
    if lat is not None and lon is not None:
        return [lon, lat], True
    if pair := re.match(_COMPASS_PAIR, cell):
        return [number(pair[2]) or 0.0, number(pair[1]) or 0.0], True
    if re.fullmatch(r"(01|00)[0-9A-Fa-f]{40,}", cell):
        return _from_wkb(cell), True
    if re.fullmatch(r"-?\d+,\d+[; ]+-?\d+,\d+", cell):  # Decimal commas.
        cell = cell.replace(",", ".")
    bare = re.sub(_WORDS, "", cell)
    if not re.search(r"[^\W\d]", re.sub(_NUMBER, "", bare)):
        return [float(value) for value in re.findall(_NUMBER, bare)], False
    from .literals import literal

    value = literal(cell)
    return (list(_inner_numbers(value)), False) if isinstance(value, dict) else (None, False)


def _inner_numbers(value: Any) -> Iterator[float]:
    """The coordinates in an object that holds other things too, such as a place with its name."""
    if isinstance(value, dict):
        inner = {key.lower(): one for key, one in value.items()}
        yield from _inner_numbers(next(filter(None, map(inner.get, _INNER_KEYS)), None))
    elif isinstance(value, list):
        for one in value:
            yield from _inner_numbers(one)
    elif value is not None and (found := number(str(value))) is not None:
        yield found


def _from_wkb(hexadecimal: str) -> list[float] | None:
    """Return the coordinates in hexadecimal WKB, as PostGIS exports it, or None if it is not."""
    import shapely

    shape = shapely.from_wkb(hexadecimal, on_invalid="ignore")
    return None if shape is None else shapely.get_coordinates(shape).ravel().tolist()


def centres(lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
    """The centre of each extent, or NaN where it is too wide to mean one city."""
    (south, north), (west, east) = lats, lons
    across = (east - west > 180) & (east <= 180)  # It lies across the 180th meridian.
    west, east = np.where(across, east, west), np.where(across, west + 360, east)
    lat, lon = (south + north) / 2, (west + east) / 2
    lon = np.where(across & (lon > 180), lon - 360, lon)
    wide = haversine_km(south, west, north, east) > MAX_BOX_KM
    return np.where(wide, np.nan, lat), np.where(wide, np.nan, lon)


def radii_km(lats: Floats, lons: Floats) -> Floats:
    """For each box, the radius of a circle with the same area, to the nearest 10 m."""
    (south, north), (west, east) = lats, lons
    high, wide = haversine_km(south, west, north, west), haversine_km(south, west, south, east)
    return np.sqrt(high * wide / np.pi).round(2)


def order_shown(found: Extents, by_land: bool = True) -> Order | None:
    """Which axis comes first in bare pairs, if they show it: by range, then land, then towns."""
    bare = found.given & ~found.named & ((found.first[0] != 0) | (found.second[0] != 0))
    first, second = found.first[0][bare], found.second[0][bare]
    for fits in (_in_range, _on_land, _in_a_town)[: 3 if by_land and len(first) else 1]:
        latlon, lonlat = fits(first, second).sum(), fits(second, first).sum()
        if abs(latlon - lonlat) > len(first) / 10 and max(latlon, lonlat) > 1.5 * min(
            latlon, lonlat
        ):
            return "latlon" if latlon > lonlat else "lonlat"
    return None


def _in_range(lat: Floats, lon: Floats) -> Flags:
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180)


def _on_land(lat: Floats, lon: Floats) -> Flags:
    """Which points are on land. Antarctica does not count: New York falls there if swapped."""
    return (countries().locate(lat, lon) >= 0) & (lat > -60)


def _in_a_town(lat: Floats, lon: Floats) -> Flags:
    return load("world").lookup(lat, lon).index >= 0
