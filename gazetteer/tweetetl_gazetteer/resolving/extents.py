"""What a bare position may stand for: how far its region reaches, and how far off a town is."""

from functools import cache
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..sphere import EARTH_RADIUS_KM, arc_km, to_vectors
from .atlas import COUNTRY, DEGREE, REGION, TOWN, atlas

_USUAL_KM = {REGION: 300.0, COUNTRY: 1000.0}


def extent_km(lat: Floats, lon: Floats, level: Ints) -> Floats:
    """The radius of the region or country, as `level` says, that has each position as its own.

    Where several do, it is the widest's. Where none does, it is a large one's.
    """
    known = _extents()
    keys = zip(_whole(lat), _whole(lon), level.tolist(), strict=True)
    return np.array([known.get(key, _USUAL_KM[key[2]]) for key in keys])


def km_to_a_town(lat: Floats, lon: Floats) -> Floats:
    """How far each point is from the nearest town or village that has a name."""
    return _towns().query(to_vectors(lat, lon).T)[0] * EARTH_RADIUS_KM


@cache
def _towns() -> Any:
    from scipy.spatial import cKDTree

    places = atlas()
    is_town = places.level == TOWN
    return cKDTree(to_vectors(places.lat[is_town], places.lon[is_town]).T, balanced_tree=False)


def _whole(degrees: Floats) -> list[int]:
    return np.rint(degrees * DEGREE).astype(int).tolist()


@cache
def _extents() -> dict[tuple[int, int, int], float]:
    """By position and level, the radius of a disc over which a place's people are as spread out."""
    places = atlas()
    towns, radius = np.flatnonzero(places.level == TOWN), places.reach_km.astype(float)
    for parents in (places.state, places.country):
        town = towns[parents[towns] >= 0]
        parent, people = parents[town], places.people[town] + 1.0
        km = arc_km(places.lat[town], places.lon[town], places.lat[parent], places.lon[parent])
        squares, totals = (
            np.bincount(parent, one, len(radius)) for one in (people * km**2, people)
        )
        radius = np.maximum(radius, np.sqrt(2 * squares / np.maximum(totals, 1)))
    wide = np.flatnonzero((places.level != TOWN) & (radius > 0))
    wide = wide[np.argsort(radius[wide])]  # The last with each key stays.
    keys = zip(
        _whole(places.lat[wide]), _whole(places.lon[wide]), places.level[wide].tolist(), strict=True
    )
    return dict(zip(keys, radius[wide].tolist(), strict=True))
