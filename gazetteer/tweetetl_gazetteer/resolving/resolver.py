"""Resolve the strings of one file to places: "Leeds, West Yorkshire", "NYC", or a whole post.

Strings are cut into `words`, in which `mentions` finds names. `readings` lists what each name could
mean, and `choosing` picks one, helped by `hints` and by the `whereabouts` of the rest of the file.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, runs
from ..errors import GazetteerError
from ..sphere import on_earth
from . import confidence, hints
from .atlas import REGION, TOWN, atlas
from .choosing import Choices, choose, plausible, scores_of
from .mentions import Mentions, find_mentions
from .readings import Readings, read
from .whereabouts import Whereabouts
from .words import Tokens

_SURE = 0.8  # Only an answer with this share of its name's likelihood says where the file is.
_ROUNDS = 2
_READINGS_AT_ONCE = 30_000
_NOWHERE = (np.nan, np.nan)
LONGEST_PROFILE, LONGEST_TEXT = 200, 2000  # In characters. The rest is not read.
_POSSESSIVE = re.compile(r"['’]s\b")
_DEGREES = r"([-−+]?\d{1,3}\.\d{2,})°? ?"
_POINT = re.compile(rf"(?<![\w.]){_DEGREES}([NS])?[ ,;/]+{_DEGREES}([EW]\b)?")


class Answers(NamedTuple):
    """An entry for each string. Where there is no answer, `level` is -1 and the floats are NaN.

    `level` is a position in LEVELS. `place` is a number in the atlas, or -1 for a point that the
    string spelt out. `confidence` is the chance that the writer was within 161 km. `cues` has what
    that was worked out from.
    """

    place: Ints
    level: Ints
    lat: Floats
    lon: Floats
    confidence: Floats
    cues: dict[str, Floats]

    @property
    def names(self) -> list[str | None]:
        """Each place's name in English."""
        return [None if place < 0 else atlas().name(place) for place in self.place.tolist()]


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
        distinct: dict[str, int] = {}
        which = np.array(
            [distinct.setdefault(one[:longest], len(distinct)) for one in strings], int
        )
        points = np.array([_NOWHERE if prose else point_in(one) for one in distinct]).reshape(-1, 2)
        # With "ÜT: 53.80,-1.55", Utah is not meant.
        named = [
            one if np.isnan(lat) else "" for one, lat in zip(distinct, points[:, 0], strict=True)
        ]
        self._points = points[which]
        if prose:
            named = [_POSSESSIVE.sub("", one) for one in named]
        mentions = find_mentions(Tokens(named), prose)
        self.mentions, repeats = mentions.repeated(which)
        self.readings = _plausible_readings(mentions).repeated(repeats)

        self._string, place = self.mentions.string[self.readings.mention], self.readings.place
        self._hints = np.zeros(len(place))
        if zones is not None:
            self._hints += hints.zone_support(zones, self._string, place, _places_called)
        if languages is not None and len(place):
            self._hints += hints.language_support(languages, self._string, place)
        self._people = np.ones(len(which)) if people is None else people
        self._same_string = np.bincount(which, self._people)[which]
        self._votes = np.full(len(which), -1)

    def whereabouts(self) -> Whereabouts:
        """Where the strings' writers are, by those answers that are sure.

        It remembers each string's vote, so that later answers can leave that vote out.
        """
        where = Whereabouts()
        for _ in range(_ROUNDS):
            choices = self._choose(where)
            sure = choices.share > _SURE
            self._votes = np.full(len(self._people), -1)
            self._votes[choices.string[sure]] = self.readings.place[choices.reading[sure]]
            where = Whereabouts(self._votes[self._votes >= 0], self._people[self._votes >= 0])
        return where

    def _choose(self, where: Whereabouts) -> Choices:
        place, string = self.readings.place, self._string
        lift = where.lift(place, self._votes[string], self._same_string[string])
        return choose(self.mentions, self.readings, lift + self._hints, where.at_home(place))

    def answers(self, where: Whereabouts) -> Answers:
        """The answer to each string, for writers with these whereabouts."""
        world, choices, count = atlas(), self._choose(where), len(self._people)

        def by_string(values: Floats | Ints | Bools, default: float) -> Floats:
            found = np.full(count, default, float)
            found[choices.string] = values
            return found

        places = self.readings.place[choices.reading]
        hubs, share_near = where.hubs(places)
        lat, lon = by_string(world.lat[hubs], np.nan), by_string(world.lon[hubs], np.nan)
        is_point = ~np.isnan(self._points[:, 0])
        lat[is_point], lon[is_point] = self._points[is_point].T
        centrality = where.centrality(np.nan_to_num(lat), np.nan_to_num(lon))
        # A town in doubt is passed on only as a region, so that it never becomes a label.
        in_doubt = choices.in_doubt(
            self.readings, where.at_home(places), centrality[choices.string]
        )
        levels = np.maximum(world.level[places], REGION * in_doubt)
        level = np.where(is_point, TOWN, by_string(levels, -1)).astype(np.int8)
        cues = {
            "constant": np.where(level < 0, np.nan, 1),
            "is_point": is_point,
            "is_area": by_string(world.level[places] > TOWN, 0),
            "is_one_of_several": by_string(choices.is_one_of_several, 0),
            "log_share_near": by_string(np.log(share_near), 0),
            "log_share_of_name": by_string(np.log(choices.share), 0),
            "margin": by_string(choices.margin.clip(max=2), 2),
            "centrality": centrality,
            "remoteness_in_a_local_file": -centrality.clip(max=0) * where.concentration,
            "remoteness": -centrality.clip(max=0),
            "is_at_the_heart_of_a_local_file": (centrality > -0.2) * where.concentration,
        }
        chance = confidence.chance(cues, self.mentions.in_prose)
        return Answers(by_string(places, -1).astype(int), level, lat, lon, chance, cues)

    def candidates(self) -> Ints:
        """For a single string, every place that its chosen name could mean, the likeliest first."""
        readings, nothing = self.readings, np.zeros(len(self._hints))
        choices = choose(self.mentions, readings, self._hints, nothing)
        if not len(choices.reading):
            return choices.reading
        chosen = choices.reading[0]
        alike = (readings.mention == readings.mention[chosen]) & ~readings.is_code
        others = np.flatnonzero(alike & (readings.confirmed == readings.confirmed[chosen]))
        others = others[np.argsort(-scores_of(readings, self._hints)[others], kind="stable")]
        return readings.place[np.append(chosen, others[others != chosen])]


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
