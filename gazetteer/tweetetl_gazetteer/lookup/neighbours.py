"""Find the circles near a point, or near each other, by the distance to their edges.

Points and centres are unit vectors of shape (3, n), from `sphere.to_vectors`. A gap is the distance
in km to a circle's edge, and is negative inside the circle.

SciPy's cKDTree and connected_components give the same answers, but importing them makes a short job
over a tenth slower. docs/architecture.md has the figures.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..sphere import SLACK_KM, chord_to_km

MAX_GAPS_AT_ONCE = 1 << 14


def nearest(points: Floats, centres: Floats, radius_km: Floats, within_km: float) -> Ints:
    """For each point, the index of the circle with the smallest gap, or -1 if over `within_km`.

    A tie goes to the lowest index.
    """
    found = np.full(points.shape[1], -1)
    reach = np.full(points.shape[1], within_km)
    for point, circle, gaps in _candidate_gaps(
        points, reach, centres, radius_km, only_nearest=True
    ):
        found[point] = np.where(gaps.min(axis=1) <= within_km, circle[gaps.argmin(axis=1)], -1)
    return found


def close_pairs(
    centres: Floats, radius_km: Floats, within_km: float
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield arrays (i, j, gap) of the circles i < j whose edges are at most `within_km` apart.

    The gap is negative where the two overlap.
    """
    reach = radius_km + within_km
    for point, circle, gaps in _candidate_gaps(
        centres, reach, centres, radius_km, only_nearest=False
    ):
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


def _candidate_gaps(
    points: Floats, reach_km: Floats, centres: Floats, radius_km: Floats, *, only_nearest: bool
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield (point indexes, circle indexes, matrix of gaps) for small groups of close points.

    A group's circles include all within `reach_km` of its points or, with `only_nearest`, the
    nearest of those. The points are halved until the matrix is small. At each step the triangle
    inequality rules out most circles for the whole group, so no index is built first.
    """
    stack = [(np.arange(points.shape[1]), np.arange(len(radius_km)))] if points.size else []
    while stack:
        point, circle = stack.pop()
        group = points.take(point, axis=1)
        low, high = group.min(axis=1), group.max(axis=1)
        pivot = group[:, [_squared_chords((low + high)[:, None] / 2, group).argmin()]]
        extent = _to_km(_squared_chords(pivot, group).max(axis=1))[0] + SLACK_KM
        gaps = _to_km(_squared_chords(pivot, centres.take(circle, axis=1))[0]) - radius_km.take(
            circle
        )
        limit = reach_km.take(point).max()
        if only_nearest:
            limit = min(limit, gaps.min() + extent)
        circle = circle[gaps <= limit + extent]
        if not len(circle):
            continue
        if len(point) == 1 or len(point) * len(circle) <= MAX_GAPS_AT_ONCE:
            distances = _to_km(_squared_chords(group, centres.take(circle, axis=1)))
            yield point, circle, distances - radius_km.take(circle)
        else:
            middle = len(point) // 2
            point = point.take(group[(high - low).argmax()].argpartition(middle))
            stack += [(point[:middle], circle), (point[middle:], circle)]


def _squared_chords(a: Floats, b: Floats) -> Floats:
    """The squared straight-line distance from each vector of `a` to each of `b`."""
    # Not a matrix product, whose rounding would depend on which points share a batch.
    x, y, z = (np.subtract.outer(a[axis], b[axis]) for axis in range(3))
    squares: Floats = x * x + y * y + z * z
    return squares


def _to_km(squares: Floats) -> Floats:
    return chord_to_km(np.sqrt(squares) * 0.5)
