"""The Gazetteer class, which finds the place at a point, and functions to load and save one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import data_files
from ..arrays import Floats, Ints
from ..errors import GazetteerError
from ..sphere import CHUNK, answer_valid, arc_km, as_points, on_earth, to_vectors
from .places import Circles, Places
from .raster import Raster

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .table import Columns

SHIPPED = {
    "england": "England's cities, fitted to their built-up areas",
    "england-towns": "England's cities and the major towns of England and Wales",
    "world": "Places of 15,000 people or more, with radii from their populations",
}
# Building an index for a user's table should not take longer than the lookups that it saves.
MAX_RASTER_TESTS = 100_000


class Match:
    """The result of a lookup, with one entry for each point.

    `index` is the place's position in the gazetteer, or -1 for no place. `distance_km` is the
    distance to that place's centre, or NaN.
    """

    def __init__(self, index: Ints, distance_km: Floats) -> None:
        self.index = index
        self.distance_km = distance_km

    def __repr__(self) -> str:
        return f"Match(index={self.index!r}, distance_km={self.distance_km!r})"


class Gazetteer:
    """An immutable set of places. Get one from `load` or `Gazetteer.from_columns`.

    `labels`, `names`, `states`, `countries`, `lat`, `lon` and `population` have one entry for
    each place. Labels are unique, and `lat` and `lon` are the centres.
    """

    def __init__(
        self,
        places: Places,
        circles: Circles,
        raster: Raster | None = None,
        default_region: str | None = None,
    ) -> None:
        # The shipped gazetteers are shared by all callers.
        for array in (places.lat, places.lon, places.population, *circles):
            array.flags.writeable = False
        self._places, self._raster = places, raster
        self.circles = circles
        self.default_region = default_region
        self.labels, self.names = places.labels, places.names
        self.states, self.countries = places.states, places.countries
        self.districts = places.districts
        self.lat, self.lon = places.lat, places.lon
        self.population = None if np.isnan(places.population).all() else places.population

    @classmethod
    def from_columns(cls, columns: Columns) -> Gazetteer:
        """Make a gazetteer from a dict of columns or a DataFrame, with one circle in each row.

        Required: name, lat, lon and radius_km, as numbers or as text. Optional: state, country,
        population, district, centre_lat and centre_lon. Rows that share a name, state and country
        are one place if they give the same centre or, giving none, if their circles come within 10
        km of each other.
        """
        from .grouping import group_into_places
        from .table import Table

        return cls(*group_into_places(Table(columns).valid()))

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Gazetteer of {len(self):,} places in {len(self.circles.owner):,} circles>"

    def lookup(self, lat: ArrayLike, lon: ArrayLike, nearest_km: float = 0.0) -> Match:
        """The place that holds each point or, failing that, the nearest within `nearest_km`.

        `nearest_km` is measured to a place's edge, and may be infinite.
        """
        if not isinstance(nearest_km, int | float | np.number) or not nearest_km >= 0:
            raise GazetteerError(f"the nearest distance must be 0 km or more, not {nearest_km!r}")
        lat, lon = as_points(lat, lon)
        index = answer_valid(self._find, lat, lon)
        if nearest_km:
            from .neighbours import nearest

            circles = self.circles
            unmatched = np.flatnonzero((index < 0) & on_earth(lat, lon))
            points = to_vectors(lat[unmatched], lon[unmatched])
            centres = to_vectors(circles.lat, circles.lon)
            circle = nearest(points, centres, circles.radius_km, float(nearest_km))
            index[unmatched] = np.where(circle < 0, -1, circles.owner[circle])
        return Match(index, self._distances(lat, lon, index))

    def _find(self, lat: Floats, lon: Floats) -> Ints:
        # Threads that race here build equal rasters, which is cheaper than an unpicklable lock.
        if self._raster is None:
            from .rasterise import rasterise

            self._raster = rasterise(self.circles, MAX_RASTER_TESTS)
        return self._raster.find(lat, lon, self.circles.decide)

    def _distances(self, lat: Floats, lon: Floats, index: Ints) -> Floats:
        distance = np.empty(len(index))
        for start in range(0, len(index), CHUNK):
            chunk = slice(start, start + CHUNK)
            y, x, place, out = lat[chunk], lon[chunk], index[chunk], distance[chunk]
            hit = np.flatnonzero(place >= 0)
            place = place.take(hit)
            out[:] = np.nan
            out[hit] = arc_km(y.take(hit), x.take(hit), self.lat.take(place), self.lon.take(place))
        return distance


def to_columns(gazetteer: Gazetteer, places: Ints | None = None) -> dict[str, list[Any]]:
    """A gazetteer as columns, with a row for each circle. `Gazetteer.from_columns` reads them.

    If `places` is given, only the places with those indexes are included.
    """
    circles = gazetteer.circles
    order = np.argsort(circles.owner, kind="stable")
    if places is not None:
        order = order[np.isin(circles.owner[order], places)]
    owner = circles.owner[order]
    population = [] if gazetteer.population is None else gazetteer.population[owner].tolist()
    optional = {
        "state": [gazetteer.states[place] for place in owner],
        "country": [gazetteer.countries[place] for place in owner],
        "district": [gazetteer.districts[circle] for circle in order],
        "population": [plain_number(number) for number in population],
    }
    return {
        "name": [gazetteer.names[place] for place in owner],
        "lat": circles.lat[order].tolist(),
        "lon": circles.lon[order].tolist(),
        "radius_km": circles.radius_km[order].tolist(),
        "centre_lat": gazetteer.lat[owner].tolist(),
        "centre_lon": gazetteer.lon[owner].tolist(),
        **{column: values for column, values in optional.items() if any(values)},
    }


def plain_number(number: float) -> float | int | None:
    """A number as it should be written to a file: None for NaN, and an int if it is whole."""
    return None if np.isnan(number) else int(number) if number % 1 == 0 else float(number)


def load(source: str | os.PathLike[str] = "england") -> Gazetteer:
    """Open a shipped gazetteer by its name, or a table by the path of a plain UTF-8 CSV file."""
    if isinstance(source, str) and source.lower() in SHIPPED:
        return data_files.read_once(source.lower(), _from_data_file)
    if not isinstance(source, str | os.PathLike) or not os.path.exists(source):  # noqa: PTH110
        raise GazetteerError(f"no gazetteer {str(source)!r}: use {', '.join(SHIPPED)} or a file")
    from .table import read_csv

    try:
        return Gazetteer.from_columns(read_csv(Path(source)))
    except GazetteerError as error:
        raise GazetteerError(f"{source}: {error}") from None


def write_shipped(
    gazetteer: Gazetteer, name: str, default_region: str | None, max_tests: int
) -> None:
    """Save a gazetteer and its raster as the package's data file `name`, which `load` opens.

    A larger `max_tests` gives a finer raster, and a larger file.
    """
    from .rasterise import rasterise

    places = gazetteer._places._asdict()
    texts = {key: places.pop(key) for key in list(places) if isinstance(places[key], tuple)}
    arrays = {
        **data_files.add_prefix(places, "place_"),
        **data_files.add_prefix(gazetteer.circles._asdict(), "circle_"),
        **data_files.add_prefix(rasterise(gazetteer.circles, max_tests)._asdict(), "raster_"),
    }
    data_files.write(name, {"texts": texts, "default_region": default_region}, arrays)


def _from_data_file(document: dict[str, Any], arrays: dict[str, Any]) -> Gazetteer:
    texts: dict[str, Any] = {key: tuple(values) for key, values in document["texts"].items()}
    return Gazetteer(
        Places(**(texts | data_files.select_prefix(arrays, "place_"))),
        Circles(**data_files.select_prefix(arrays, "circle_")),
        Raster(**data_files.select_prefix(arrays, "raster_")),
        document["default_region"],
    )
