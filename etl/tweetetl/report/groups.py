"""Aggregate points into map cells that each hold several authors, so that none is singled out."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints, Keys, combine
from ..options.publishing import LEAST_AUTHORS
from ..stages.density import TEAMS, Cells

_MERGES = 2


class Points(NamedTuple):
    """Positions, each with a count of `posts` and the hash of their `author`, 0 if unknown."""

    lat: Floats
    lon: Floats
    posts: Ints
    author: Keys

    def only(self, chosen: Flags) -> "Points":
        return Points(self.lat[chosen], self.lon[chosen], self.posts[chosen], self.author[chosen])


class Layer(NamedTuple):
    """Cells that are `degrees` wide: their centres, and the posts in each."""

    lat: Floats
    lon: Floats
    posts: Floats
    degrees: float


def points_of(cells: Cells, has_authors: bool) -> Points:
    """Turn stored grid cells into points: one for each team of authors that posted in a cell.

    A team stands for one author. If the data has no authors at all, each cell is one point with no
    author.
    """
    cell, team = np.nonzero(cells.teams[:, None] >> np.arange(TEAMS) & 1)
    if not has_authors and not len(cell):
        return Points(cells.lat, cells.lon, cells.posts, np.zeros(len(cells.lat), np.uint64))
    first = np.diff(cell, prepend=-1) > 0
    authors = (team + 1).astype(np.uint64)
    return Points(cells.lat[cell], cells.lon[cell], cells.posts[cell] * first, authors)


def _is_group(cell: Ints, points: Points) -> Flags:
    """For each cell, whether it has enough known authors, or else enough posts by unknown ones."""
    known, cells = points.author != 0, int(cell.max(initial=-1)) + 1
    pairs = combine(points.author[known], cell[known].astype(np.uint64))
    authors = np.bincount(cell[known][np.unique(pairs, return_index=True)[1]], minlength=cells)
    anonymous = np.bincount(cell, points.posts * ~known, cells)
    enough: Flags = np.maximum(authors, anonymous) >= LEAST_AUTHORS
    return enough


def layers(points: Points, degrees: float) -> list[Layer]:
    """Cells of this width where they hold a group, then wider ones for the points left over.

    Points that are not in a group even then are left out.
    """
    found = []
    for width in (degrees * 2**merges for merges in range(_MERGES + 1)):
        north, east = (((axis + 180) // width).astype(np.int64) for axis in points[:2])
        cells, cell = np.unique(north << 32 | east, return_inverse=True)
        shown, posts = _is_group(cell, points), np.bincount(cell, points.posts)
        if shown.any():
            lat, lon = ((axis + 0.5) * width - 180 for axis in np.divmod(cells[shown], 1 << 32))
            found.append(Layer(lat, lon, posts[shown].astype(float), width))
        points = points.only(~shown[cell])
    return found
