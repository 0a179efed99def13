"""List the places that each name could mean, and check them against the rest of its string."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, members, spread
from .atlas import TOWN, atlas
from .mentions import Mentions

_NEIGHBOURS = (-2, -1, 1, 2)
_WORLD_PEOPLE = 5e9


class Readings(NamedTuple):
    """Each is one `place` that one `mention` could mean. They are in order of mention.

    `narrowing` is what the rest of the string adds to its weight, by naming an area that holds
    it: more for a county than for a country. `confirmed` counts the areas that do so as an address
    does, straight after it.
    """

    mention: Ints
    place: Ints
    weight: Floats
    is_code: Bools
    narrowing: Floats
    confirmed: Ints
    holders: Bools  # For each of _NEIGHBOURS, whether that mention names an area that holds it.

    def take(self, rows: Ints) -> "Readings":
        return Readings._make(column[rows] for column in self)

    def repeated(self, mentions: Ints) -> "Readings":
        """The readings for a new list of mentions, given the old number of each."""
        mention, rows = members(self.mention, mentions)
        return self.take(rows)._replace(mention=mention)

    def qualifiers(self, chosen: Ints) -> Ints:
        """The mentions that say only where one of these readings is."""
        reading, neighbour = np.nonzero(self.holders[chosen])
        return self.mention[chosen[reading]] + np.array(_NEIGHBOURS)[neighbour]


def read(mentions: Mentions) -> Readings:
    """Every reading of some mentions."""
    world, count = atlas(), len(mentions.key)
    mention, entry = world.entries(mentions.key)
    usable = mentions.may_be_code[mention] | ~world.is_code[entry]
    mention, entry = mention[usable], entry[usable]
    place, weight = world.place[entry], world.weight[entry].astype(float)

    areas = np.flatnonzero((world.level[place] != TOWN) | (world.reach_km[place] > 0))
    area_counts = np.bincount(mention[areas], minlength=count)
    area_starts = np.cumsum(area_counts) - area_counts
    narrowing, confirmed = np.zeros(len(place)), np.zeros(len(place), np.intp)
    holders = np.zeros((len(place), len(_NEIGHBOURS)), bool)
    # An address is a run of names with only spaces and commas between them.
    address = np.cumsum(~mentions.joined)
    for column, offset in enumerate(_NEIGHBOURS):
        other = (np.arange(count) + offset).clip(0, max(count - 1, 0))
        beside = (mentions.string[other] == mentions.string) & (other == np.arange(count) + offset)
        beside &= (mentions.start[other] >= mentions.stop) | (
            mentions.stop[other] <= mentions.start
        )
        inner, at = spread(area_starts[other][mention], (area_counts[other] * beside)[mention])
        outer = areas[at]
        is_address = (address[mention[outer]] == address[mention[inner]]) & (offset > 0)
        holds = world.is_in(place[inner], place[outer])
        holds &= is_address | ~world.is_code[entry[outer]]
        inner, outer, is_address = inner[holds], outer[holds], is_address[holds]
        holders[inner, column] = True
        narrower = np.log10(_WORLD_PEOPLE / world.people[place[outer]]).clip(max=3)
        narrower -= world.level[place[outer]] == TOWN  # "Middletown, New York" is the state's.
        np.maximum.at(narrowing, inner, np.where(is_address, narrower, 1))
        confirmed[inner[is_address & ~mentions.is_flag[mention[outer]]]] += 1
    return Readings(mention, place, weight, world.is_code[entry], narrowing, confirmed, holders)
