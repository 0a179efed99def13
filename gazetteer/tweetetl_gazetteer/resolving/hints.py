"""What an author's time zone and a post's language say about which namesake is meant."""

import re
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from ..arrays import Floats, Ints, numbered
from .atlas import atlas

# In powers of ten. A language counts half if it is a country's second, and half if it is English.
_SAME_TIME, _SAME_LANGUAGE = 1.5, 1.0
# North America's zones, by initial. Twitter names its others after a city, as IANA does.
_HOURS_AHEAD = {"a": -4, "e": -5, "c": -6, "m": -7, "p": -8}
_AMERICAN = re.compile(
    r"(atlantic|eastern|central|mountain|pacific)( standard| daylight)?( time.*)?|[aecmp][sd]t"
)


class Hints:
    """The time zone and the language, such as "pt" or "pt-BR", of each of some rows.

    `find` gives the number in the atlas of the place that each name means, or -1.
    """

    def __init__(
        self,
        zones: Sequence[str | None],
        languages: Sequence[str | None],
        find: Callable[[list[str]], Ints],
    ) -> None:
        world = atlas()
        distinct, which = numbered([zone or "" for zone in zones])
        cities = [zone.rpartition("/")[2].replace("_", " ").strip().lower() for zone in distinct]
        found = find(cities) if any(cities) else np.full(len(cities), -1)
        hours = np.where(found < 0, np.nan, world.utc_offset[found])
        for number, city in enumerate(cities):
            if _AMERICAN.fullmatch(city):
                hours[number] = _HOURS_AHEAD[city[0]]
        self._hours = hours[which]

        distinct, which = numbered([language or "" for language in languages])
        known = {code: number for number, code in enumerate(sorted({*chain(*world.languages)}))}
        codes = (language.lower().replace("_", "-").partition("-")[0] for language in distinct)
        self._language = np.array([known.get(code, -1) for code in codes], np.intp)[which]
        self._worth = np.zeros((len(known) + 1, len(world.languages)))  # The last is for -1.
        for country, spoken in enumerate(world.languages):
            for code in filter(None, spoken):
                self._worth[known[code], country] = (
                    1 / (1 + (code != spoken[0])) / (1 + (code == "en"))
                )

    def support(self, row: Ints, place: Ints) -> Floats:
        """For pairs of a row and a place, how much likelier the hints make the place."""
        is_same_time = np.abs(atlas().utc_offset[place] - self._hours[row]) <= 1
        is_spoken = self._worth[self._language[row], atlas().country[place]]
        return _SAME_TIME * is_same_time + _SAME_LANGUAGE * is_spoken
