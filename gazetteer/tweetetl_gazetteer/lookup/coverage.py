"""Extend a gazetteer of England to a region that reaches beyond it."""

import numpy as np

from .gazetteer import Gazetteer, load, to_columns
from .regions import Region, load_region


def covering(gazetteer: Gazetteer, region: Region) -> Gazetteer:
    """A gazetteer for `region`: this one, plus `world`'s places beyond its default region.

    Returns `world` itself if the region has none of the gazetteer's places. A gazetteer with no
    default region, such as a user's own, is returned unchanged.
    """
    if gazetteer.default_region is None:
        return gazetteer
    home = load_region(gazetteer.default_region)
    if region.name == home.name:
        return gazetteer
    world = load("world")
    abroad = region.contains(world.lat, world.lon) & ~home.contains(world.lat, world.lon)
    abroad &= gazetteer.lookup(world.lat, world.lon).index < 0
    if not abroad.any():
        return gazetteer
    if not region.contains(gazetteer.lat, gazetteer.lon).any():
        return world
    own, added = to_columns(gazetteer), to_columns(world, np.flatnonzero(abroad))
    blanks = [[""] * len(table["name"]) for table in (own, added)]
    return Gazetteer.from_columns(
        {name: own.get(name, blanks[0]) + added.get(name, blanks[1]) for name in own | added}
    )
