"""The rule that gives a point to a circle: of those that hold it, the least distance / radius."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, runs
from ..sphere import KM_PER_DEGREE, RADIANS, SLACK_KM, arc_km


class Places(NamedTuple):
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
    """Ordered by their places' labels. The first wins a tie, so a table's order never matters."""

    lat: Floats
    lon: Floats
    radius_km: Floats
    owner: Ints

    @property
    def size_degrees(self) -> Floats:
        return self.radius_km / KM_PER_DEGREE

    def decide(self, lat: Floats, lon: Floats, point: Ints, circle: Ints) -> Ints:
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
