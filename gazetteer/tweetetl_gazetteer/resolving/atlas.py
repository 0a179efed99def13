"""The shipped places and their names, as `scripts/build_names.py` wrote them."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import data_files
from ..arrays import Bools, Floats, Ints, spread
from ..sphere import arc_km
from .words import Keys

LEVELS = ("town", "region", "country")
TOWN, REGION, COUNTRY = range(3)
LONGEST_NAME = 6  # In words.
DEGREE = 100_000  # Positions are stored as whole numbers, of about a metre.


class Atlas:
    """Towns, regions and countries, each known by its number. Get it from `atlas()`.

    These arrays have an entry for each place:

    - `lat`, `lon`: for a region or a country, those of the town with most people around it.
    - `level`: a position in LEVELS.
    - `people`: its population.
    - `state`, `country`: the numbers of those that it is in, or is. `state` may be -1.
    - `also_in`: another country that people write after it, as in "Belfast, Ireland"; or -1.
    - `reach_km`: for a county or a city, how far from its position its parts lie. Otherwise 0.
    - `share_near`: the share of its people who live within 161 km of its position.
    - `utc_offset`: in hours, in January.

    And these have an entry for each pair of a name and a place that goes by it:

    - `place`
    - `weight`: the log10 of the population, adjusted for fame and for the kind of name.
    - `is_code`: whether the name is a code such as ON, which only qualifies another name.
    """

    def __init__(self, document: dict[str, Any], arrays: dict[str, Any]) -> None:
        self.lat: Floats = arrays["lat"] / DEGREE
        self.lon: Floats = arrays["lon"] / DEGREE
        self.level, self.people = arrays["level"], arrays["people"]
        self.state, self.country = arrays["state"], arrays["country"]
        self.reach_km, self.share_near = arrays["reach_km"].astype(np.float32), arrays["share_near"]
        self.also_in, self.utc_offset = arrays["also_in"], arrays["utc_offset"]
        self.place, self.weight, self.is_code = arrays["place"], arrays["weight"], arrays["is_code"]
        # Countries have the first numbers, so these two are by place as well.
        self.country_codes: list[str] = document["country_codes"]
        self.languages: list[list[str]] = document["languages"]
        self.nicknames = {int(town): names for town, names in document["nicknames"].items()}
        self._keys, self._text = arrays["keys"], arrays["text"]

    def knows(self, keys: Keys) -> Bools:
        """Whether each key is that of a name."""
        return self._keys.take(_search(self._keys, keys), mode="clip") == keys

    def count(self, keys: Keys) -> Ints:
        """How many places go by each name."""
        return _search(self._keys, keys + np.uint64(1)) - _search(self._keys, keys)

    def entries(self, keys: Keys) -> tuple[Ints, Ints]:
        """Every place with each name, heaviest first: the key's position, and the entry's."""
        return spread(_search(self._keys, keys), self.count(keys))

    def is_in(self, inner: Ints, outer: Ints) -> Bools:
        """For pairs of places, whether the first is a part of the second."""
        inside = (self.state[inner] == outer) | (self.country[inner] == outer)
        inside |= self.also_in[inner] == outer
        # Counties and cities have no borders here. That suits addresses, which keep old counties.
        near = np.flatnonzero(
            (self.reach_km[outer] > 0) & (self.country[inner] == self.country[outer])
        )
        a, b = inner[near], outer[near]
        is_smaller = np.where(
            self.level[a] == self.level[b],
            self.reach_km[a] < self.reach_km[b],
            self.level[a] < self.level[b],
        )
        km = arc_km(self.lat[a], self.lon[a], self.lat[b], self.lon[b])
        inside[near] |= is_smaller & (km < self.reach_km[b])
        return inside & (inner != outer)

    def name(self, place: int) -> str:
        """A place's usual name in English."""
        start, stop = self._line_starts[place : place + 2]
        return bytes(self._text[start : stop - 1]).decode()

    @cached_property
    def _line_starts(self) -> Ints:
        return np.append(0, np.flatnonzero(self._text == ord("\n")) + 1)


def atlas() -> Atlas:
    """The shipped atlas, read on first use and shared by all callers."""
    return data_files.read_once("names", Atlas)


def frequency(words: Keys) -> Floats:
    """How common each word is: the log10 of its uses in a billion words, or 0 if it is rare."""
    known = data_files.read_once("word-frequencies", lambda _, arrays: arrays)
    at = _search(known["keys"], words).clip(max=len(known["keys"]) - 1)
    return np.where(known["keys"][at] == words, known["tenths"][at] / 10, 0.0)


def _search(ordered: Keys, keys: Keys) -> Ints:
    """`np.searchsorted`, which is several times faster when the keys come in order."""
    order, at = np.argsort(keys), np.empty(len(keys), np.intp)
    at[order] = np.searchsorted(ordered, keys[order])
    return at
