"""Distances and directions on a spherical Earth."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Bools, Floats, Ints
from .errors import GazetteerError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# The mean radius, as in geopy's great_circle.
EARTH_RADIUS_KM = 6371.009
HALF_WAY_ROUND_KM = np.pi * EARTH_RADIUS_KM
RADIANS = np.pi / 180
KM_PER_DEGREE = EARTH_RADIUS_KM * RADIANS
# Added to every bound that rules a circle in or out, so that rounding never does.
SLACK_KM = 0.001
# Temporaries of this many points stay in the processor's cache.
CHUNK = 1 << 16


def haversine_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Great-circle distance between points in degrees. The arguments broadcast."""
    try:
        arrays = [np.asarray(values, np.float64) for values in (lat1, lon1, lat2, lon2)]
        with np.errstate(invalid="ignore"):
            return arc_km(*arrays)
    except (TypeError, ValueError) as error:
        raise GazetteerError(f"coordinates must be numbers of matching shapes: {error}") from None


def arc_km(lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> Floats:
    """Great-circle distance between points in degrees: `haversine_km` without the checks.

    It uses tangents alone, because NumPy vectorises those and not sines.
    """
    north = np.tan((lat2 - lat1) * (RADIANS / 2)) ** 2
    north /= 1 + north
    east = np.tan((lon2 - lon1) * (RADIANS / 2)) ** 2
    east /= 1 + east
    # cos(lat1) cos(lat2) = cos²(their mean) - sin²(half their difference).
    cosines = 1 / (1 + np.tan((lat1 + lat2) * (RADIANS / 2)) ** 2) - north
    return chord_to_km(np.sqrt(np.abs(north + cosines * east)))


def chord_to_km(half_chord: Floats) -> Floats:
    """Great-circle distance, from half the straight-line distance between two unit vectors."""
    distance: Floats = np.arcsin(np.minimum(half_chord, 1.0)) * (2 * EARTH_RADIUS_KM)
    return distance


def to_vectors(lat: Floats, lon: Floats) -> Floats:
    """Points in degrees as unit vectors, with x, y and z along the first axis."""
    phi, lam = lat * RADIANS, lon * RADIANS
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)])


def to_degrees(vectors: Floats) -> tuple[Floats, Floats]:
    """The latitudes and longitudes of vectors of any length, with x, y and z on the first axis."""
    x, y, z = vectors
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def travel(lat: Floats, lon: Floats, km: Floats, bearing: Floats) -> tuple[Floats, Floats]:
    """The (lat, lon) reached by going `km` from a point along a great circle.

    `bearing` is in radians, clockwise from north. The arguments broadcast.
    """
    north, east = to_vectors(lat + 90, lon), to_vectors(0 * lat, lon + 90)
    heading, angle = north * np.cos(bearing) + east * np.sin(bearing), km / EARTH_RADIUS_KM
    return to_degrees(to_vectors(lat, lon) * np.cos(angle) + heading * np.sin(angle))


def as_points(lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats]:
    """Coordinates as two flat float64 arrays of one length, or GazetteerError. Scalars work too."""
    try:
        lats, lons = (np.atleast_1d(np.asarray(values, np.float64)) for values in (lat, lon))
    except (TypeError, ValueError) as error:
        raise GazetteerError(f"latitudes and longitudes must be numbers: {error}") from None
    if lats.ndim != 1 or lats.shape != lons.shape:
        raise GazetteerError(
            "latitudes and longitudes must be flat and of one length, "
            f"not of shapes {lats.shape} and {lons.shape}"
        )
    return lats, lons


def on_earth(lat: Floats, lon: Floats) -> Bools:
    """Whether each point is within ±90° of latitude and ±180° of longitude. NaN is not."""
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180)


def answer_valid(find: Callable[[Floats, Floats], Ints], lat: Floats, lon: Floats) -> Ints:
    """The index that `find(lat, lon)` gives each point, or -1 where the point is not on Earth.

    `find` is called on a chunk at a time, and only with valid coordinates.
    """
    found = np.empty(len(lat), np.intp)
    for start in range(0, len(lat), CHUNK):
        chunk = slice(start, start + CHUNK)
        y, x, out = lat[chunk], lon[chunk], found[chunk]
        if y.min() >= -90 and y.max() <= 90 and x.min() >= -180 and x.max() <= 180:
            out[:] = find(y, x)
        else:
            invalid = np.flatnonzero(~on_earth(y, x))
            y, x = y.copy(), x.copy()
            y[invalid] = x[invalid] = 0
            out[:] = find(y, x)
            out[invalid] = -1
    return found
