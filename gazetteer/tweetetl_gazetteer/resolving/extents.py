"""How far the regions and countries that names resolve to reach from their positions."""

from functools import cache

import numpy as np

from ..arrays import Floats, Ints
from ..sphere import arc_km
from .atlas import COUNTRY, DEGREE, REGION, TOWN, atlas

_USUAL_KM = {REGION: 300.0, COUNTRY: 1000.0}


def extent_km(lat: Floats, lon: Floats, level: Ints) -> Floats:
    """The radius of the region or country, as `level` says, that has each position as its own.

    Where several do, it is the widest's. Where none does, it is a large one's.
    """
    known = _extents()
    keys = zip(_whole(lat), _whole(lon), level.tolist(), strict=True)
    return np.array([known.get(key, _USUAL_KM[key[2]]) for key in keys])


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
