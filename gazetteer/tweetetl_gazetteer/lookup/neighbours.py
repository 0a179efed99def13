"""Searches by the gap to a circle's edge, at any range.

Each halves its points until they are few or close together. The triangle inequality then rules
out most circles for the whole group, so no index has to be built first.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..sphere import SLACK_KM, chord_to_km

MAX_GAPS_AT_ONCE = 1 << 14


def nearest(points: Floats, centres: Floats, radius_km: Floats, within_km: float) -> Ints:
    """For each unit vector, the circle whose edge is nearest and within range, or -1."""
    found = np.full(points.shape[1], -1)
    reach = np.full(points.shape[1], within_km)
    for point, circle, gaps in _groups(points, reach, centres, radius_km, only_nearest=True):
        found[point] = np.where(gaps.min(axis=1) <= within_km, circle[gaps.argmin(axis=1)], -1)
    return found


def close_pairs(
    centres: Floats, radius_km: Floats, within_km: float
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Batches of circles i < j whose edges are within range, and their gaps: negative overlaps."""
    reach = radius_km + within_km
    for point, circle, gaps in _groups(centres, reach, centres, radius_km, only_nearest=False):
        i, j = np.nonzero((gaps <= reach[point, None]) & (point[:, None] < circle))
        yield point[i], circle[j], gaps[i, j] - radius_km[point[i]]


def _groups(
    points: Floats, reach_km: Floats, centres: Floats, radius_km: Floats, *, only_nearest: bool
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Groups of points, the circles that may be within their reach, and the matrix of gaps."""
    stack = [(np.arange(points.shape[1]), np.arange(len(radius_km)))] if points.size else []
    while stack:
        point, circle = stack.pop()
        group = points.take(point, axis=1)
        low, high = group.min(axis=1), group.max(axis=1)
        pivot = group[:, [_squares((low + high)[:, None] / 2, group).argmin()]]
        extent = _km(_squares(pivot, group).max(axis=1))[0] + SLACK_KM
        gaps = _km(_squares(pivot, centres.take(circle, axis=1))[0]) - radius_km.take(circle)
        limit = reach_km.take(point).max()
        if only_nearest:
            limit = min(limit, gaps.min() + extent)
        circle = circle[gaps <= limit + extent]
        if not len(circle):
            continue
        if len(point) == 1 or len(point) * len(circle) <= MAX_GAPS_AT_ONCE:
            distances = _km(_squares(group, centres.take(circle, axis=1)))
            yield point, circle, distances - radius_km.take(circle)
        else:
            middle = len(point) // 2
            point = point.take(group[(high - low).argmax()].argpartition(middle))
            stack += [(point[:middle], circle), (point[middle:], circle)]


def _squares(a: Floats, b: Floats) -> Floats:
    # Not a matrix product, whose rounding would depend on which points share a batch.
    x, y, z = (np.subtract.outer(a[axis], b[axis]) for axis in range(3))
    squares: Floats = x * x + y * y + z * z
    return squares


def _km(squares: Floats) -> Floats:
    return chord_to_km(np.sqrt(squares) * 0.5)
