"""The arrays that make up a gazetteer: its places, and the circles that cover them.

Of the circles that hold a point, the one with the least distance / radius wins it.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, runs
from ..sphere import KM_PER_DEGREE, RADIANS, SLACK_KM, arc_km


class Places(NamedTuple):
    """Columns with one entry for each place. `lat` and `lon` are the centres."""

    labels: tuple[str, ...]
    names: tuple[str, ...]
    states: tuple[str, ...]
    countries: tuple[str, ...]
    # Unlike the rest, one for each circle.
    districts: tuple[str, ...]
    lat: Floats
    lon: Floats
    population: Floats


class Circles(NamedTuple):
    """Columns with one entry for each circle. `owner` is the index of the circle's place.

    Circles are sorted by their places' labels and the first wins a tie, so the order of a table's
    rows never matters.
    """

    lat: Floats
    lon: Floats
    radius_km: Floats
    owner: Ints

    @property
    def size_degrees(self) -> Floats:
        """Each radius, in degrees of latitude."""
        return self.radius_km / KM_PER_DEGREE

    def decide(self, lat: Floats, lon: Floats, point: Ints, circle: Ints) -> Ints:
        """The index of the place that wins each point, or -1.

        `point` and `circle` are the pairs to test, as indexes, sorted by point.
        """
        ratio = self._distance(lat.take(point), lon.take(point), circle)
        ratio /= self.radius_km.take(circle)
        inside = np.flatnonzero(ratio <= 1)
        point, circle, ratio = point.take(inside), circle.take(inside), ratio.take(inside)
        least = np.ones(len(lat))
        np.minimum.at(least, point, ratio)
        best = np.flatnonzero(ratio == least.take(point))
        best = best.take(runs(point.take(best))[0])
        found = np.full(len(lat), -1)
        found[point.take(best)] = self.owner.take(circle.take(best))
        return found

    def cover(
        self, lat: Floats, lon: Floats, half: float, circle: Ints, cell: Ints
    ) -> tuple[Bools, Bools]:
        """For each pair of raster cell and circle: may the circle win there, and does it fill it?

        A cell reaches `half` degrees each way from (lat, lon). `cell` numbers the cells, and the
        pairs of one cell are adjacent.
        """
        # A cosine changes no faster than its angle, which bounds a cell's width even at a pole.
        width = np.minimum(np.abs(np.cos(lat * RADIANS)) + half * RADIANS, 1)
        reach = half * KM_PER_DEGREE * np.sqrt(1 + width * width) + SLACK_KM
        distance, radius = self._distance(lat, lon, circle), self.radius_km.take(circle)
        best, worst = (distance - reach) / radius, (distance + reach) / radius
        starts, counts = runs(cell)
        to_beat = np.minimum(np.minimum.reduceat(worst, starts), 1)
        return best <= np.repeat(to_beat, counts), worst <= 1

    def _distance(self, lat: Floats, lon: Floats, circle: Ints) -> Floats:
        return arc_km(lat, lon, self.lat.take(circle), self.lon.take(circle))
