"""Extend a gazetteer of England to a region that reaches beyond it."""

import numpy as np

from .gazetteer import Gazetteer, load, to_columns
from .regions import Region, load_region


def covering(gazetteer: Gazetteer, region: Region) -> Gazetteer:
    """The gazetteer, with `world`'s places for the part of the region outside its default region.

    It is `world` itself if the region has none of the gazetteer's places. A gazetteer with no
    default region, such as a user's own, comes back as it is.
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
    ours, theirs = to_columns(gazetteer), to_columns(world, np.flatnonzero(abroad))
    blanks = [[""] * len(table["name"]) for table in (ours, theirs)]
    return Gazetteer.from_columns(
        {name: ours.get(name, blanks[0]) + theirs.get(name, blanks[1]) for name in ours | theirs}
    )
