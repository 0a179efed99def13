"""Find the circles near a point, or near each other, by the distance to their edges.

Points and centres are unit vectors of shape (3, n), from `sphere.to_vectors`. A gap is the distance
in km to a circle's edge, and is negative inside the circle.

SciPy's cKDTree and connected_components give the same answers, but importing them makes a short job
over a tenth slower. docs/gazetteer.md has the figures.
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


def connected_components(centres: Floats, radius_km: Floats, within_km: float) -> Ints:
    """For each circle, the lowest index that a chain of gaps of `within_km` or less leads to."""
    # A union-find, which joins a whole batch of pairs at a time.
    root = np.arange(len(radius_km))
    for i, j, _ in close_pairs(centres, radius_km, within_km):
        while len(apart := np.flatnonzero(root[i] != root[j])):
            i, j = i[apart], j[apart]
            np.minimum.at(root, np.maximum(root[i], root[j]), np.minimum(root[i], root[j]))
            while (root[root] != root).any():
                root = root[root]
    return root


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
