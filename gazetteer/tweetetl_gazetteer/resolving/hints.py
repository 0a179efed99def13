"""What an author's time zone and a post's language say about which namesake is meant."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Ints
from .atlas import atlas

_SAME_TIME, _SAME_LANGUAGE = 1.5, 0.5  # In powers of ten.
# Twitter names its other zones after a city, as IANA does.
_HOURS_AHEAD = {
    **dict.fromkeys(["atlantic", "ast", "adt"], -4),
    **dict.fromkeys(["eastern", "est", "edt", "indiana"], -5),
    **dict.fromkeys(["central", "cst", "cdt"], -6),
    **dict.fromkeys(["mountain", "mst", "mdt"], -7),
    **dict.fromkeys(["pacific", "pst", "pdt"], -8),
}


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
        hours[number] = _HOURS_AHEAD.get(city.lower().partition(" ")[0], hours[number])
    return _SAME_TIME * (np.abs(atlas().utc_offset[place] - hours[which[string]]) <= 1)


def language_support(languages: Sequence[str | None], string: Ints, place: Ints) -> Floats:
    """The same, if the string's language, such as "pt" or "pt-BR", is a main one of the country."""
    distinct, which = _numbered(languages)
    codes = [language.lower().replace("_", "-").partition("-")[0] for language in distinct]
    spoken = np.array([[code in own for own in atlas().languages] for code in codes], bool, ndmin=2)
    return _SAME_LANGUAGE * spoken[which[string], atlas().country[place]]


def _numbered(values: Sequence[str | None]) -> tuple[list[str], Ints]:
    """The distinct values, and each value's position among them."""
    numbers: dict[str, int] = {}
    which = np.array([numbers.setdefault(value or "", len(numbers)) for value in values], np.intp)
    return list(numbers), which
