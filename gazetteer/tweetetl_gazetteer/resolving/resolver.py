"""Resolve the strings of one file to places: "Leeds, West Yorkshire", "NYC", or a whole post.

Strings are cut into `words`, in which `mentions` finds names. `readings` lists what each name could
mean, and `choosing` picks one, helped by `hints` and by the `whereabouts` of the rest of the file.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, numbered, runs
from ..errors import GazetteerError
from ..sphere import on_earth
from .answers import Answers, answers_from
from .atlas import atlas
from .choosing import Choices, choose, plausible, scores_of
from .hints import Hints
from .mentions import Mentions, find_mentions
from .readings import Readings, read
from .whereabouts import Whereabouts
from .words import Tokens

_SURE = 0.8  # Only an answer with this share of its name's likelihood says where the file is.
_ROUNDS = 2
_STRINGS_AT_ONCE, _READINGS_AT_ONCE = 20_000, 30_000
_NOWHERE = (np.nan, np.nan)
LONGEST_PROFILE, LONGEST_TEXT = 200, 2000  # In characters. The rest is not read.
_POSSESSIVE = re.compile(r"['’]s\b")
_DEGREES = r"([-−+]?\d{1,3}\.\d{2,})°? ?"
_POINT = re.compile(rf"(?<![\w.]){_DEGREES}([NS])?[ ,;/]+{_DEGREES}([EW]\b)?")


class Resolver:
    """Reads some strings once, and then answers them in the light of any `Whereabouts`.

    They are profiles' locations or, with `prose`, texts. `zones` and `languages` may give each
    one's time zone and language, and `people` how many authors wrote it.
    """

    def __init__(
        self,
        strings: Sequence[str],
        *,
        prose: bool = False,
        zones: Sequence[str | None] | None = None,
        languages: Sequence[str | None] | None = None,
        people: Floats | None = None,
    ) -> None:
        longest = LONGEST_TEXT if prose else LONGEST_PROFILE
        distinct, which = numbered([one[:longest] for one in strings])
        points = np.array([_NOWHERE if prose else point_in(one) for one in distinct]).reshape(-1, 2)
        # With "ÜT: 53.80,-1.55", Utah is not meant.
        named = [
            one if np.isnan(lat) else "" for one, lat in zip(distinct, points[:, 0], strict=True)
        ]
        if prose:
            named = [_POSSESSIVE.sub("", one) for one in named]
        self._mentions = find_mentions(Tokens(named), prose)
        self._readings = _plausible_readings(self._mentions)
        blank = [None] * len(which)
        self._hints = (
            None
            if zones is None and languages is None
            else Hints(zones or blank, languages or blank, _places_called)
        )
        self._string_of_row = which
        # These are by distinct string.
        self._points, self._people = points, np.bincount(which, people, len(distinct)).astype(float)
        self._votes = np.full(len(distinct), -1)

    def whereabouts(self) -> Whereabouts:
        """Where the strings' writers are, by those answers that are sure.

        It remembers each string's vote, so that later answers can leave that vote out.
        """
        where = Whereabouts()
        for _ in range(_ROUNDS):
            choices = self._choose(where, np.arange(len(self._votes)), rows=None)
            sure = choices.share > _SURE
            self._votes = np.full(len(self._votes), -1)
            self._votes[choices.string[sure]] = choices.place[sure]
            where = Whereabouts(choices.place[sure], self._people[choices.string[sure]])
        return where

    def _choose(self, where: Whereabouts, strings: Ints, rows: Ints | None) -> Choices:
        """Choose for some distinct strings, each with the hints of one of `rows`, if given."""
        parts = []
        for start in range(0, max(len(strings), 1), _STRINGS_AT_ONCE):
            mentions, repeats = self._mentions.repeated(strings[start : start + _STRINGS_AT_ONCE])
            readings = self._readings.repeated(repeats)
            place, at = readings.place, start + mentions.string[readings.mention]
            support = where.lift(place, self._votes[strings[at]], self._people[strings[at]])
            if self._hints and rows is not None:
                support += self._hints.support(rows[at], place)
            found = choose(mentions, readings, support, where.at_home(place))
            parts.append(found._replace(string=start + found.string))
        return Choices._make(map(np.concatenate, zip(*parts, strict=True)))

    def answers(self, where: Whereabouts, rows: Ints | None = None) -> Answers:
        """The answer to each string, or to those at `rows`, for writers with these whereabouts."""
        rows = np.arange(len(self._string_of_row)) if rows is None else rows
        strings = self._string_of_row[rows]
        choices = self._choose(where, strings, rows)
        return answers_from(choices, self._points[strings], where, self._mentions.in_prose)

    def candidates(self) -> Ints:
        """For a single string, every place that its chosen name could mean, the likeliest first."""
        readings, nothing = self._readings, np.zeros(len(self._readings.place))
        choice = choose(self._mentions, readings, nothing, nothing)
        if not len(choice.place):
            return choice.place
        alike = (readings.mention == choice.mention) & (readings.confirmed == choice.confirmed)
        others = np.flatnonzero(alike & (readings.place != choice.place))
        others = others[np.argsort(-scores_of(readings, nothing)[others], kind="stable")]
        return np.append(choice.place, readings.place[others])


def resolve(strings: Sequence[str | None], *, prose: bool = False) -> Answers:
    """Resolve the profiles' locations of one file or, with `prose`, its texts.

    Each string helps to choose among the namesakes of the others. Anything but a string is blank.
    """
    if isinstance(strings, str):
        raise GazetteerError(f"give a list of strings, such as [{strings!r}]")
    resolver = Resolver([one if isinstance(one, str) else "" for one in strings], prose=prose)
    return resolver.answers(resolver.whereabouts())


def other_names(labels: Sequence[str]) -> list[list[str]]:
    """For the cities of one file, each one's full name and nicknames: "Brum" for Birmingham."""
    world, places = atlas(), resolve(labels).place.tolist()
    return [
        [world.name(place), *world.nicknames[place]]
        if place in world.nicknames and places.count(place) == 1
        else []
        for place in places
    ]


def _plausible_readings(mentions: Mentions) -> Readings:
    """Read whole strings, a few at a time: "San José, Santa Cruz" alone has thousands of pairs."""
    counts = atlas().count(mentions.key)
    starts = runs(mentions.string)[0]
    starts = starts[runs((np.cumsum(counts) - counts)[starts] // _READINGS_AT_ONCE)[0]]
    parts = []
    for start, stop in pairwise([0, *starts[1:].tolist(), len(counts)]):
        some = mentions.take(slice(start, stop))
        found = plausible(some, read(some))
        parts.append(found._replace(mention=found.mention + start))
    return Readings._make(map(np.concatenate, zip(*parts, strict=True)))


def _places_called(names: list[str]) -> Ints:
    return Resolver(names).answers(Whereabouts()).place


def point_in(string: str) -> tuple[float, float]:
    """The point that a string spells out, as old phone apps did, or two NaNs."""
    if "." not in string or not (found := _POINT.search(string)):
        return _NOWHERE
    lat, lon = (float(found[group].replace("−", "-")) for group in (1, 3))
    lat, lon = -abs(lat) if found[2] == "S" else lat, -abs(lon) if found[4] == "W" else lon
    return (lat, lon) if (lat or lon) and on_earth(np.array(lat), np.array(lon)) else _NOWHERE
