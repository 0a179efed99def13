"""Find exact coordinates that many authors share, and drop the rows that have them.

Such a point is the centre of a tagged place, not where anyone stood.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Keys, distinct
from ..records import Batch
from .base import Survey
from .position import is_inferred, on_earth, points
from .quotas import author_keys

MANY_AUTHORS = 50
_UNITS_PER_DEGREE = 1e7  # One unit is about a centimetre.
_HALF = np.uint64(32)


def points_and_authors(rows: pa.RecordBatch) -> Keys:
    """Return a 2 x n array of packed points and author hashes, for the rows that have both."""
    lat, lon = points(rows)
    authors = author_keys(rows)
    known = (authors != 0) & on_earth(lat, lon)
    if "geo_level" in rows.schema.names:
        known &= ~is_inferred(rows)
    return np.stack([_packed(lat[known], lon[known]), authors[known]])


def _packed(lat: Floats, lon: Floats) -> Keys:
    """Pack each latitude and longitude into one 64-bit integer."""
    north, east = (
        np.rint((axis + 180) * _UNITS_PER_DEGREE).astype(np.uint64) for axis in (lat, lon)
    )
    packed: Keys = north << _HALF | east
    return packed


def find_shared_points(parts: Sequence[Keys]) -> list[dict[str, Any]]:
    """From `points_and_authors` of each batch, list the points with at least MANY_AUTHORS.

    Each is a dictionary of `lat`, `lon`, `authors` and `rows`. The one with most authors is first.
    """
    if not parts:
        return []
    places = np.concatenate([part[0] for part in parts])
    places.sort()
    ahead = places[MANY_AUTHORS - 1 :]
    busy = distinct(ahead[ahead == places[: len(ahead)]])
    if not len(busy):
        return []
    place, author = np.concatenate([part[:, np.isin(part[0], busy)] for part in parts], axis=1)
    table = pa.table({"place": place, "author": author})
    found = table.group_by("place").aggregate([("author", "count_distinct"), ([], "count_all")])
    shared = [
        {
            "lat": round((row["place"] >> 32) / _UNITS_PER_DEGREE - 180, 7),
            "lon": round((row["place"] & 0xFFFFFFFF) / _UNITS_PER_DEGREE - 180, 7),
            "authors": row["author_count_distinct"],
            "rows": row["count_all"],
        }
        for row in found.to_pylist()
        if row["author_count_distinct"] >= MANY_AUTHORS
    ]
    return most_authors_first(shared)


def most_authors_first(shared: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(shared, key=lambda point: (-point["authors"], point["lat"], point["lon"]))


@dataclass(frozen=True)
class SharedPoints(Survey):
    """The step that drops rows at shared points. With `keep_all`, they only lose their city."""

    keep_all: bool = False

    def evidence(self, rows: pa.RecordBatch) -> Keys:
        return points_and_authors(rows)

    def verdict(self, evidence: Sequence[Keys]) -> Callable[[Batch], Batch]:
        found = find_shared_points(evidence)
        lat, lon = (np.array([point[axis] for point in found]) for axis in ("lat", "lon"))
        return partial(self._drop_or_unlabel, _packed(lat, lon))

    def _drop_or_unlabel(self, centres: Keys, batch: Batch) -> Batch:
        lat, lon = points(batch.rows)
        shared = on_earth(lat, lon)
        shared[shared] = np.isin(_packed(lat[shared], lon[shared]), centres)
        if not self.keep_all:
            return batch.drop(not_a_point=shared)
        labels = ("city", "distance_km")
        return batch.assign(**{name: pc.if_else(shared, None, batch.rows[name]) for name in labels})
