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

from ..arrays import Flags, Floats, Keys, distinct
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


def shared_positions(parts: Sequence[Keys]) -> tuple[Floats, Floats]:
    """The latitudes and longitudes of the points that `find_shared_points` lists."""
    found = find_shared_points(parts)
    return np.array([one["lat"] for one in found]), np.array([one["lon"] for one in found])


def is_at(rows: pa.RecordBatch, lat: Floats, lon: Floats) -> Flags:
    """Which rows are at one of these points."""
    north, east = points(rows)
    found = on_earth(north, east)
    found[found] = np.isin(_packed(north[found], east[found]), _packed(lat, lon))
    return found


def drop_or_unlabel(batch: Batch, reason: str, mask: Flags, labels: Sequence[str]) -> Batch:
    """Empty the columns `labels` in the rows under a mask or, given none, drop those rows."""
    if not labels:
        return batch.drop(**{reason: mask})
    return batch.assign(**{name: pc.if_else(mask, None, batch.rows[name]) for name in labels})


@dataclass(frozen=True)
class SharedPoints(Survey):
    """The step that drops rows at shared points. Given `labels`, they only lose those."""

    labels: tuple[str, ...] = ()

    def evidence(self, rows: pa.RecordBatch) -> Keys:
        return points_and_authors(rows)

    def verdict(self, evidence: Sequence[Keys]) -> Callable[[Batch], Batch]:
        return partial(self._refuse, *shared_positions(evidence))

    def _refuse(self, lat: Floats, lon: Floats, batch: Batch) -> Batch:
        return drop_or_unlabel(batch, "not_a_point", is_at(batch.rows, lat, lon), self.labels)
