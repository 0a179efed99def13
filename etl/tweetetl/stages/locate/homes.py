"""The source `author`: where the same author's geotagged posts mostly are."""

import numpy as np
import pyarrow as pa

from tweetetl_gazetteer import haversine_km
from tweetetl_gazetteer.resolving.whereabouts import NEAR_KM

from ...arrays import Floats, Ints, combine, earlier_equals
from ...records import select
from ..position import points
from .guesses import AUTHOR, POST, Guesses, positions_in

# The busiest cell is found at each of these sizes in turn, within the one before.
_CELL_DEGREES = (4, 1, 0.25, 0.05)
# Before their posts are seen, an author is taken to have made this many near home, and away.
_PRIOR_NEAR, _PRIOR_AWAY = 3.5, 0.5


class Homes:
    """Each author's usual position, from some geotagged rows. Call it on any rows to guess.

    It is the position of one of their posts, never a point between two towns.
    """

    def __init__(self, geotagged: pa.RecordBatch) -> None:
        rows = select(geotagged, geotagged[AUTHOR].to_numpy() != 0)
        self._authors, author = np.unique(rows[AUTHOR].to_numpy(), return_inverse=True)
        lat, lon = points(rows)
        home = _usual_rows(author, lat, lon)
        is_near = haversine_km(lat, lon, lat[home][author], lon[home][author]) < NEAR_KM
        near, posts = np.bincount(author, is_near), np.bincount(author)
        confidence = (near + _PRIOR_NEAR) / (posts + _PRIOR_NEAR + _PRIOR_AWAY)
        self._homes = Guesses.of_towns(lat[home], lon[home], confidence)

    def __call__(self, rows: pa.RecordBatch) -> Guesses:
        return self._homes.take(positions_in(self._authors, rows[AUTHOR].to_numpy()))


def blind(geotagged: pa.RecordBatch) -> Guesses:
    """Guess at each author's odd-numbered posts from their even ones, and the reverse.

    A post that the file has twice is one post, or it would give its twin away.
    """
    authors, posts = geotagged[AUTHOR].to_numpy(), geotagged[POST].to_numpy()
    posts = np.where(posts == 0, np.arange(len(posts), dtype=np.uint64), posts)
    _, first, which = np.unique(combine(authors, posts), return_index=True, return_inverse=True)
    order, is_odd = np.lexsort((first, authors[first])), np.zeros(len(first), bool)
    is_odd[order] = earlier_equals(authors[first][order]) % 2
    is_odd = is_odd[which]
    from_odd, from_even = (Homes(select(geotagged, half))(geotagged) for half in (is_odd, ~is_odd))
    return from_odd.replaced(is_odd, from_even)


def _usual_rows(author: Ints, lat: Floats, lon: Floats) -> Ints:
    """For authors numbered 0, 1, 2..., the first row in the cell that each posted from most."""
    rows = np.arange(len(author))
    for degrees in _CELL_DEGREES:
        north, east = ((axis[rows] + 180) // degrees for axis in (lat, lon))
        cell = author[rows] << 32 | north.astype(np.int64) << 16 | east.astype(np.int64)
        cells, which, posts = np.unique(cell, return_inverse=True, return_counts=True)
        busiest = np.lexsort((-posts, cells >> 32))
        is_busiest = np.zeros(len(cells), bool)
        is_busiest[busiest[np.diff(cells >> 32, prepend=-1) > 0]] = True
        rows = rows[is_busiest[which]]
    return rows[np.unique(author[rows], return_index=True)[1]]
