"""Positions held in one cell: a pair, WKT, GeoJSON, a Python or R literal, or a place's box."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import countries, haversine_km, load

from ...arrays import Flags, Floats, distinct, flags, floats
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
_JSON_NUMBERS = r"^[\[\s]*-?\d+(\.\d+)?([\]\s]*,[\[\s]*-?\d+(\.\d+)?)+[\]\s]*$"
_MONGO_NUMBER = r"""\{\s*["']\$number\w+["']:\s*["']([^"']*)["']\s*\}"""
_NO_EXTENT = (np.nan,) * 4 + (False,) * 3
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
        found = _any_extents(coded.dictionary)
    which = coded.indices.fill_null(len(found)).to_numpy()
    rows = np.vstack([found, _NO_EXTENT])[which].T
    return Extents(rows[:2], rows[2:4], *rows[4:].astype(bool))


def _plain_pairs(cells: pa.Array) -> Floats | None:
    """What `_any_extents` gives, but sooner, if every cell is just two numbers and brackets."""
    inside = pc.replace_substring(pc.ascii_trim(cells, _AROUND_A_PAIR), ",", " ")
    parts = pc.ascii_split_whitespace(inside)
    if not (pc.list_value_length(parts).to_numpy() == 2).all():
        return None
    with suppress(pa.ArrowInvalid):
        pairs = floats(parts.flatten().cast(pa.float64())).reshape(-1, 2)
        if np.isfinite(pairs).all() and (pairs % 1).any(axis=1).all():
            return np.hstack([pairs.repeat(2, axis=1), np.zeros((len(pairs), 3))])
    return None


def _any_extents(cells: pa.Array) -> Floats:
    """A row of `Extents` for each cell. Arrow reads JSON's lists, and Python sees only the rest."""
    found = np.empty((len(cells), len(_NO_EXTENT)))
    is_json = flags(pc.match_substring_regex(cells, _JSON_NUMBERS))
    parts = pc.split_pattern(cells.filter(is_json), ",")
    digits = pc.ascii_trim(parts.flatten(), "[] \t\n\f\r")
    lists = pa.ListArray.from_arrays(parts.offsets, digits.cast(pa.float64()))
    found[is_json] = _extents_of(lists, np.zeros(len(lists), bool))
    if others := [_numbers(cell) for cell in cells.filter(~is_json).to_pylist()]:
        numbers, named = zip(*others, strict=True)
        found[~is_json] = _extents_of(pa.array(numbers, lists.type), np.array(named))
    return found


def _extents_of(lists: pa.Array, named: Flags) -> Floats:
    """A row of `Extents` for each list of numbers. A null is a cell that holds something else."""
    counts = pc.list_value_length(lists).fill_null(1).to_numpy()
    found = np.tile(_NO_EXTENT, (len(lists), 1))
    found[:, -1] = counts > 0
    counts = np.where(counts == 3, 2, counts)  # The third is a height.
    for count in distinct(counts[(counts > 0) & (counts % 2 == 0)]).tolist():
        rows = np.flatnonzero(counts == count)
        numbers = floats(lists.values)[lists.offsets.to_numpy()[rows] + np.arange(count)[:, None]]
        finite = np.isfinite(numbers).all(axis=0)
        rows, numbers = rows[finite], numbers[:, finite]
        first, second = numbers[::2], numbers[1::2]
        if count == 8:  # R lists a box axis by axis.
            by_axis = np.ptp(numbers[:4], axis=0) < np.ptp(first, axis=0)
            first, second = np.where(by_axis, (numbers[:4], numbers[4:]), (first, second))
        found[rows, :4] = np.transpose([first.min(0), first.max(0), second.min(0), second.max(0)])
        found[rows, 4], found[rows, 5], found[rows, 6] = count > 2, named[rows], False
    return found


def _numbers(cell: str) -> tuple[list[float] | None, bool]:
    """A cell's numbers, or None if it is no position; and whether it names its axes."""
    cell = re.sub(_MONGO_NUMBER, r"\1", cell).strip().replace("−", "-")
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
