"""Each row's position, from whichever of its columns has the most exact one."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, Floats, Ints, flags
from ..records import INFERRED, UNREADABLE, sources_of
from .cells import Cells
from .inputs import Input
from .values import positions
from .values.numbers import numbers
from .values.strings import codes, labels, texts

_TOO_WIDE = ["admin", "country"]  # Twitter's kinds of place that are not a town or part of one.
_SAME_DEGREES = 1e-7
_SOURCES = pa.array(["point", "place", UNREADABLE, *INFERRED])
_POINT, _UNREADABLE = np.int8(0), np.int8(2)


def positions_of(cells: Cells, inputs: Mapping[int, Input]) -> dict[str, pa.Array]:
    """Return the columns `lat`, `lon` and `geo_source` for some rows.

    Any `geo_level` and `place_radius_km` come too. An exact point wins over a place's box. A place
    too wide to have a centre is a "place" with no position. A missing position is NaN, as Arrow is
    slow with nulls.
    """
    found = _Positions(cells, inputs)
    for name in cells.mapping.choices.columns("point"):
        found.fill(name, is_place=False)
    for name in cells.mapping.choices.columns("box"):
        found.fill(name, is_place=True)
    found.fill_from_place_axes()
    found.refuse_wide_places()
    nowhere = np.isnan(found.lat) | np.isnan(found.lon)
    source = np.where(found.unreadable & nowhere, _UNREADABLE, found.place.view(np.int8))
    if cells["geo_source"] is not None:  # An earlier command has said.
        stored = pc.index_in(pc.ascii_lower(labels(cells["geo_source"])), _SOURCES)
        stored = stored.fill_null(_POINT).to_numpy()
        still_holds = np.where(nowhere, stored <= _UNREADABLE, stored != _UNREADABLE)
        source = np.where(still_holds & (stored != _POINT), stored, source)
    # Geocoding is done while parsing, and must know a region's point from a town's.
    level = cells["geo_level"]
    columns = {} if level is None else {"geo_level": pc.ascii_lower(codes(level))}
    if "place_radius_km" in inputs[next(iter(inputs))].schema:
        radius = cells["place_radius_km"]
        radius = found.radius_km if radius is None else numbers(radius)[0]
        columns["place_radius_km"] = pa.array(radius, mask=np.isnan(radius) | nowhere)
    return columns | {
        "lat": pa.array(found.lat),
        "lon": pa.array(found.lon),
        "geo_source": _SOURCES.take(pa.array(source, mask=nowhere & (source == _POINT))),
    }


class _Positions:
    """Coordinates for some rows: from the latitude and longitude columns, then from others."""

    def __init__(self, cells: Cells, inputs: Mapping[int, Input]) -> None:
        self._cells, self._inputs = cells, inputs
        self.lat, self.lon, self.unreadable = _axes(cells, "lat", "lon")
        self.place, self.radius_km = np.zeros(cells.count, bool), np.full(cells.count, np.nan)

    def _lacking(self) -> Flags:
        return (np.isnan(self.lat) | np.isnan(self.lon)) & ~self.place

    def _set(self, rows: Ints, lat: Floats, lon: Floats, place: Flags | bool) -> None:
        if len(rows):
            self.lat, self.lon = self.lat.copy(), self.lon.copy()  # They may be Arrow's memory.
            self.lat[rows], self.lon[rows], self.place[rows] = lat, lon, place

    def fill(self, name: str, is_place: bool) -> None:
        """Fill in missing positions from a column that holds a whole point or box in each cell."""
        lacking = self._lacking()
        doubted = is_place and not self._cells.mapping.layout.exact_points
        rows = np.flatnonzero(~self.place if doubted else lacking)
        column = self._cells.among(rows).column(name)
        if column.null_count == len(column):
            return
        found = positions.extents(column)
        lats, lons = found.ordered(self._latitude_first(name, rows, found))
        lat, lon = positions.centres(lats, lons)
        used = lacking[rows]
        if doubted:  # Some tools give a post that has only a place the corner or centre of its box.
            on_edge = _is_among(self.lat[rows], lats) & _is_among(self.lon[rows], lons)
            central = _is_among(self.lat[rows], lat[None]) & _is_among(self.lon[rows], lon[None])
            used = used | ((on_edge | central) & (lats[0] < lats[1]))
        used &= found.given
        self._set(rows[used], lat[used], lon[used], found.is_box[used] | is_place)
        boxes = np.flatnonzero(used & found.is_box)
        self.radius_km[rows[boxes]] = positions.radii_km(lats[:, boxes], lons[:, boxes])
        if not is_place and found.unreadable.any():  # A place's name there is just no position.
            numeric = flags(pc.match_substring_regex(texts(column), r"\d[.,]\d"))
            self.unreadable[rows] |= found.unreadable & numeric

    def _latitude_first(self, name: str, rows: Ints, found: positions.Extents) -> Flags:
        """Return which rows have latitude first in a column. Each input may have its own order."""
        sources, first = sources_of(self._cells.origins[rows]), np.zeros(len(rows), bool)
        for number in np.unique(sources[found.given & ~found.named]).tolist():
            first[sources == number] = self._inputs[number].axis_order(name) == "latlon"
        return first

    def fill_from_place_axes(self) -> None:
        if "place_lat" in self._cells.mapping.roles:
            lat, lon, _ = _axes(self._cells, "place_lat", "place_lon")
            rows = np.flatnonzero(self._lacking() & ~np.isnan(lat + lon))
            self._set(rows, lat[rows], lon[rows], True)

    def refuse_wide_places(self) -> None:
        mapping = self._cells.mapping
        rows = np.flatnonzero(self.place | (mapping.hides_corners & ~np.isnan(self.lat)))
        if "place_type" in mapping.roles and len(rows):
            kinds = pc.ascii_lower(labels(self._cells.among(rows)["place_type"]))
            wide = rows[flags(pc.is_in(kinds, value_set=pa.array(_TOO_WIDE)))]
            self._set(wide, np.array(np.nan), np.array(np.nan), True)


def _axes(cells: Cells, lat: str, lon: str) -> tuple[Floats, Floats, Flags]:
    """The numbers in two roles' columns, and which rows have something else there."""
    if cells[lat] is None or cells[lon] is None:
        nothing = np.full(cells.count, np.nan)
        return nothing, nothing, np.zeros(cells.count, bool)
    (north, bad_lat), (east, bad_lon) = numbers(cells[lat]), numbers(cells[lon])
    return north, east, bad_lat | bad_lon


def _is_among(degrees: Floats, others: Floats) -> Flags:
    return np.asarray((np.abs(others - degrees) < _SAME_DEGREES).any(axis=0))
