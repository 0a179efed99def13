"""Check rows' coordinates: missing, out of range, zero, only a place's, inferred or swapped."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, Floats, flags, floats, whole
from ..records import INFERRED, ORIGIN, UNREADABLE, Batch, sources_of


def points(rows: pa.RecordBatch) -> tuple[Floats, Floats]:
    """Return the rows' latitudes and longitudes, with NaN where they are missing."""
    return floats(rows["lat"]), floats(rows["lon"])


def on_earth(lat: Floats, lon: Floats) -> Flags:
    """False for a position that is missing or out of range."""
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180)


def is_inferred(rows: pa.RecordBatch | pa.Table, sources: Sequence[str] = INFERRED) -> Flags:
    """Which rows `locate` gave their position, from one of these sources."""
    if "geo_source" not in rows.schema.names:
        return np.zeros(len(rows), bool)
    return flags(whole(pc.is_in(rows["geo_source"], pa.array(sources))))


def has_level(rows: pa.RecordBatch, *levels: str) -> Flags:
    """Which rows `locate` could place only in a "region" or a "country", as `levels` says."""
    if "geo_level" not in rows.schema.names:
        return np.zeros(len(rows), bool)
    return flags(pc.is_in(rows["geo_level"], pa.array(levels, pa.string())))


def faults(rows: pa.RecordBatch, points_only: bool = False) -> dict[str, Flags]:
    """Return, for each reason to drop a row for its coordinates, a mask of the rows it fits."""
    lat, lon = points(rows)
    missing = np.isnan(lat) | np.isnan(lon)
    asked = np.flatnonzero(missing | points_only)
    sources, (place, unreadable) = rows["geo_source"].take(asked), np.zeros((2, len(rows)), bool)
    place[asked] = flags(pc.equal(sources, "place"))
    unreadable[asked] = flags(pc.equal(sources, UNREADABLE))
    return {
        "place_too_coarse": place & missing,
        "no_coordinates": missing & ~unreadable,
        "bad_coordinates": unreadable | (np.abs(lat) > 90) | (np.abs(lon) > 180),
        "zero_coordinates": (lat == 0) & (lon == 0),
        "not_a_point": place | is_inferred(rows) if points_only else np.zeros(len(rows), bool),
        "location_too_coarse": has_level(rows, "region", "country"),
    }


def tally_swaps(batch: Batch, fits: Flags, test: Callable[[Floats, Floats], Flags]) -> Batch:
    """Count the points that pass `test`, and those that would with their axes swapped.

    `fits` marks those that pass as they are. Swapped points are often legal, so only this
    comparison over a whole file can reveal them.
    """
    lat, lon = points(batch.rows)
    swapped, rest = np.zeros(len(fits), bool), np.flatnonzero(~fits)
    sources = sources_of(batch.rows[ORIGIN].to_numpy())
    several_files = (sources[:1] != sources[-1:]).any()
    if several_files or 2 * len(rest) > len(
        fits
    ):  # Else most of one file's points fit as they are.
        swapped[rest] = test(lon.take(rest), lat.take(rest))
    if "geo_level" in batch.rows.schema.names:  # An inferred point says nothing of the file's axes.
        fits = fits & ~is_inferred(batch.rows)
    return batch.tally("fits", fits).tally("fits_swapped", swapped)
