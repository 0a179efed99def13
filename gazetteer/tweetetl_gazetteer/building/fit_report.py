"""Measure how well a gazetteer's own lookups reproduce the shapes it was built from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Ints
from ..lookup.gazetteer import Gazetteer
from ..lookup.places import Circles
from ..sphere import EARTH_RADIUS_KM, arc_km, chord_to_km, travel

CIRCLE_SAMPLES = 2_000_000
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


class PlaceFit(NamedTuple):
    """How well one place's circles match its true shape."""

    label: str
    circles: int
    area_km2: float
    # The share of the land that lookups give to the place that is truly its own.
    precision: float | None
    # The share of the place's own land that lookups give to it.
    recall: float


@dataclass(frozen=True)
class FitReport:
    """Precision and recall by area, for each place and for all together.

    A gazetteer built from a table has no true shapes. Its precision is None, and its recall is the
    share of its circles' area that a place does not lose to its neighbours.
    """

    places: tuple[PlaceFit, ...]
    precision: float | None
    recall: float


def measure(gazetteer: Gazetteer, polygons: Sequence[Any] | None) -> FitReport:
    """Look up sample points in every circle, and report how many get the right place.

    `polygons` has the true shape of each place, or is None if there are none.
    """
    circles, size = gazetteer.circles, len(gazetteer)
    counts = np.bincount(circles.owner)
    starts = np.unique(circles.owner, return_index=True)[1]
    per_circle = min(max(CIRCLE_SAMPLES // len(circles.owner), 16), 2_000)
    area, claimed, right = np.zeros(size), np.zeros(size), np.zeros(size)
    for place in range(size):
        own = np.arange(starts[place], starts[place] + counts[place])
        lat, lon, weight = _sample_circles(circles, own, per_circle)
        won = gazetteer.lookup(lat, lon).index == place
        claimed[place] = weight[won].sum()
        if polygons is None:
            area[place], right[place] = weight.sum(), claimed[place]
        else:
            right[place] = weight[won & shapely.contains_xy(polygons[place], lon, lat)].sum()
            area[place] = max(_area_km2(polygons[place]), right[place])

    def precision(right: float, claimed: float) -> float | None:
        return None if polygons is None else float(right / claimed) if claimed else 0.0

    places = tuple(
        PlaceFit(label, int(n), float(a), precision(r, c), float(r / a))
        for label, n, a, c, r in zip(gazetteer.labels, counts, area, claimed, right, strict=True)
    )
    return FitReport(places, precision(right.sum(), claimed.sum()), float(right.sum() / area.sum()))


def _sample_circles(circles: Circles, own: Ints, count: int) -> tuple[Floats, Floats, Floats]:
    """An even spiral of points on each circle, with the area in km² that each stands for."""
    lat, lon, radius = circles.lat[own, None], circles.lon[own, None], circles.radius_km[own, None]
    half_chord = np.sin(radius / (2 * EARTH_RADIUS_KM))
    km = chord_to_km(half_chord * np.sqrt((np.arange(count) + 0.5) / count))
    y, x = travel(lat, lon, km, np.arange(count, dtype=np.float64) * GOLDEN_ANGLE)
    weight = np.repeat(np.pi * (2 * EARTH_RADIUS_KM * half_chord) ** 2 / count, count, axis=1)
    # Where a place's circles overlap, only the first counts.
    for later in range(1, len(own)):
        touching = arc_km(lat, lon, lat[later], lon[later]) < radius + radius[later]
        for earlier in np.flatnonzero(touching[:later]):
            weight[later] *= (
                arc_km(y[later], x[later], lat[earlier], lon[earlier]) > radius[earlier]
            )
    return y.ravel(), x.ravel(), weight.ravel()


def _area_km2(polygon: Any) -> float:
    def equal_area(coordinates: Floats) -> Floats:
        lon, lat = np.radians(coordinates).T
        return np.column_stack([lon * EARTH_RADIUS_KM, np.sin(lat) * EARTH_RADIUS_KM])

    return float(shapely.transform(shapely.segmentize(polygon, 0.25), equal_area).area)
