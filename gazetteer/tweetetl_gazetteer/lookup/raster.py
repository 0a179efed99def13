"""A multi-level raster: the index that finds which circle or polygon holds a point.

Each shape has an owner, which is the index of its place or country. Most cells lie wholly inside
one owner or outside all, and hold the answer. A cell on an edge points to a block of 4 x 4 finer
cells or, at the last level, to a shortlist of the few shapes worth testing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, spread

# Coordinates become whole numbers of 2^-20 degree, so that a cell's number is a bit shift away.
UNITS_PER_DEGREE = 1 << 20
MAX_PAIRS = 1 << 20

# (lat, lon, point, shape) -> each point's owner, given the pairs of point and shape to test.
Decide = Callable[[Floats, Floats, Ints, Ints], Ints]


class Raster(NamedTuple):
    """A coarse grid, `top`, and the blocks and shortlists that its cells lead to.

    With `owners` owners in all, a cell holds an owner's index, -1 for none, `owners + n` for block
    n, or `-2 - n` for shortlist n.
    """

    top: Ints
    # The first row and column of `top`, log2 of its cells' side in units, and `owners`.
    frame: Ints
    blocks: Ints
    shortlist_starts: Ints
    shortlists: Ints

    def find(self, lat: Floats, lon: Floats, decide: Decide) -> Ints:
        """The owner of each point, or -1. The points must be on Earth.

        `decide` is called for the points that land on a shortlist.
        """
        found = self._cell_values(lat, lon)
        unsure = np.flatnonzero(found < -1)
        if len(unsure):
            shortlist = -2 - found.take(unsure).astype(np.intp)
            found[unsure] = self._test_shortlists(
                lat.take(unsure), lon.take(unsure), shortlist, decide
            )
        return found

    def _cell_values(self, lat: Floats, lon: Floats) -> Ints:
        """The value of the finest cell at each point: an owner, -1 or a shortlist."""
        first_row, first_col, shift, owners = self.frame.tolist()
        rows, cols = self.top.shape
        y, x = _to_units(lat, 90), _to_units(lon, 180)
        # The outermost cells of `top` are empty, so points beyond it can be moved onto them.
        cell = _clamp(y >> shift, first_row, rows)
        cell *= cols
        cell += _clamp(x >> shift, first_col, cols)
        found: Ints = self.top.take(cell)
        deeper = np.flatnonzero(found >= owners)
        while len(deeper):
            shift -= 2
            cell = (found.take(deeper) - owners).astype(np.int32) << 4
            cell += (y.take(deeper) >> (shift - 2)) & 12
            cell += (x.take(deeper) >> shift) & 3
            found[deeper] = value = self.blocks.take(cell)
            deeper = deeper.compress(value >= owners)
        return found

    def _test_shortlists(self, lat: Floats, lon: Floats, shortlist: Ints, decide: Decide) -> Ints:
        starts = self.shortlist_starts.take(shortlist)
        counts = self.shortlist_starts.take(shortlist + 1) - starts
        if len(lat) > 1 and counts.sum() > MAX_PAIRS:
            halves = slice(len(lat) // 2), slice(len(lat) // 2, None)
            return np.concatenate(
                [self._test_shortlists(lat[h], lon[h], shortlist[h], decide) for h in halves]
            )
        point, position = spread(starts, counts)
        return decide(lat, lon, point, self.shortlists.take(position).astype(np.intp))


def _to_units(degrees: Floats, offset: int) -> Ints:
    scaled = degrees + offset
    scaled *= UNITS_PER_DEGREE
    return scaled.astype(np.int32)


def _clamp(values: Ints, first: int, count: int) -> Ints:
    values -= first
    return values.clip(np.int32(0), np.int32(count - 1), out=values)
