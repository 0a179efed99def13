"""What an author's time zone and a post's language say about which namesake is meant."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Ints
from .atlas import atlas

# In powers of ten. A language counts half if it is a country's second, and half if it is English.
_SAME_TIME, _SAME_LANGUAGE = 1.5, 1.0
# North America's zones, by initial. Twitter names its others after a city, as IANA does.
_HOURS_AHEAD = {"a": -4, "e": -5, "c": -6, "m": -7, "p": -8}
_AMERICAN = re.compile(
    r"(atlantic|eastern|central|mountain|pacific)( standard| daylight)?( time.*)?|[aecmp][sd]t"
)


def zone_support(
    zones: Sequence[str | None], string: Ints, place: Ints, find: Callable[[list[str]], Ints]
) -> Floats:
    """For pairs of a string and a place, a bonus if the place is within an hour of its zone.

    `zones` has a zone for each string. `find` gives the place that each name means, or -1.
    """
    distinct, which = _numbered(zones)
    cities = [zone.rpartition("/")[2].replace("_", " ") for zone in distinct]
    found = find(cities)
    hours = np.where(found < 0, np.nan, atlas().utc_offset[found])
    for number, city in enumerate(cities):
        if _AMERICAN.fullmatch(city := city.lower().strip()):
            hours[number] = _HOURS_AHEAD[city[0]]
    return _SAME_TIME * (np.abs(atlas().utc_offset[place] - hours[which[string]]) <= 1)


def language_support(languages: Sequence[str | None], string: Ints, place: Ints) -> Floats:
    """The same, if the string's language, such as "pt" or "pt-BR", is a main one of the country."""
    distinct, which = _numbered(languages)
    codes = [language.lower().replace("_", "-").partition("-")[0] for language in distinct]
    worth = [
        [(code in own) / (1 + (code != own[0])) / (1 + (code == "en")) for own in atlas().languages]
        for code in codes
    ]
    return _SAME_LANGUAGE * np.array(worth)[which[string], atlas().country[place]]


def _numbered(values: Sequence[str | None]) -> tuple[list[str], Ints]:
    """The distinct values, and each value's position among them."""
    numbers: dict[str, int] = {}
    which = np.array([numbers.setdefault(value or "", len(numbers)) for value in values], np.intp)
    return list(numbers), which
