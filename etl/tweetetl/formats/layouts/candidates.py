"""Rank the columns that could have a role, by their names and then their contents."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ..readers.header import plain
from ..readers.sample import Sample
from .contents import TESTS
from .names import words_of
from .recognising import roots_of
from .roles import ROLES, Role, is_of_something_else, is_of_the_author

_FOR_A_HINT = 100  # The tier of a name that only hints at a role.
_FOR_NO_NAME = 999
# Words that rule out a name which only hints at a role.
_NOT = {
    "text": "id url link type name count lang language source location date time status",
    "user": "count followers following friends statuses favourites likes verified protected url "
    "image picture avatar description bio lang language location zone timezone color colour type "
    "place city country state county region device client app file created date time flair "
    "first last full display gender age group label category tag event company product",
    "created_at": "zone timezone offset join joined birth taken count id",
    "lat": "min max sw ne nw se state country county region toponym geocoded inferred estimated",
}
_NOT["lon"] = _NOT["point"] = _NOT["box"] = _NOT["lat"] + " range indices size"


class Evidence(IntEnum):
    """What a column's contents say of its role, best first."""

    FITS = 0
    EMPTY = 1
    DOES_NOT_FIT = 2


class Candidate(NamedTuple):
    """A column that may have a role, with the `rank` of its name and the `evidence` of its cells.

    A lower rank is better. Two columns of one rank are equally good by name.
    """

    rank: tuple[int, bool]
    evidence: Evidence
    name: str

    @classmethod
    def by_contents(cls, name: str) -> "Candidate":
        """Return a candidate that was found by its values alone, whatever its name."""
        return cls((_FOR_NO_NAME, False), Evidence.FITS, name)

    def is_equal_to(self, other: "Candidate") -> bool:
        return (self.rank, self.evidence) == (other.rank, other.evidence)

    @property
    def is_named(self) -> bool:
        """Whether it has one of the role's own names, as opposed to a hint."""
        return self.rank[0] < _FOR_A_HINT

    @property
    def why(self) -> str:
        if self.rank[0] == _FOR_NO_NAME:
            return "its contents"
        name = "its name" if self.is_named else "a word in its name"
        return f"{name} and contents" if self.evidence == Evidence.FITS else name


class Candidates:
    """Finds and ranks the columns of one table for each role, given a sample of its rows."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self._roots = sample, roots_of(sample.names)

    def short(self, name: str) -> str:
        """Return a column's name without the post's own path, or the number that a repeat gets."""
        base, _, number = name.rpartition(".")
        name = base if number.isdecimal() and base in self.sample.table.names else name
        return name.removeprefix(next(r for r in reversed(self._roots) if name.startswith(r)))

    def is_foreign(self, name: str, role: Role) -> bool:
        """Whether a column is about something other than what the role is about."""
        short = self.short(name)
        return is_of_something_else(short) or (is_of_the_author(short) and not role.of_author)

    def suggests(self, name: str, role: str) -> bool:
        """Whether a reader might take a column for the role, even if it is a profile's."""
        short = self.short(name)
        if role == "user" and _is_ruled_out(role, short):
            return False
        return ROLES[role].is_hinted_at(short) and not is_of_something_else(short)

    def of(self, role: str, among: Sequence[str]) -> list[Candidate]:
        """Return the columns `among` that could have a role, best first.

        A column whose name only hints at the role is left out unless its contents fit.
        """
        ranks = {name: rank for name in among if (rank := self._rank(role, name))}
        if role not in ("point", "box"):  # As a name, each object would be a new author or text.
            ranks = {n: rank for n, rank in ranks.items() if not self.sample.holds_objects(n)}
        named = sorted(
            (name for name in ranks if ranks[name][0] < _FOR_A_HINT), key=ranks.__getitem__
        )
        if named[1:] and len(self.sample.values(named[1])):
            self.sample.look_further(named[:1])  # The best may be sparse, rather than empty.
        found = [
            Candidate(rank, self._evidence(role, n, n in named), n) for n, rank in ranks.items()
        ]
        order = list(ROLES[role].spellings)

        def merit(one: Candidate) -> tuple[object, ...]:
            spelt = plain(self.short(one.name))
            return one.evidence, one.rank, order.index(spelt) if spelt in order else 0

        return sorted((c for c in found if c.is_named or c.evidence == Evidence.FITS), key=merit)

    def _rank(self, role: str, name: str) -> tuple[int, bool] | None:
        known, short = ROLES[role], self.short(name)
        outer = not name.startswith(self._roots[-1]) or short.startswith("_")  # As MongoDB's _id.
        if role in ("created_at", "hour"):
            short = re.sub(r"(?i)utc|gmt|local|iso|unix|epoch", "", short).strip("_") or "time"
        if (tier := known.tier(short)) is not None:
            return tier, outer
        if not known.is_hinted_at(short) or self.is_foreign(name, known) or short.count(".") > 2:
            return None
        return (
            None if _is_ruled_out(role, short) else (_FOR_A_HINT + _vagueness(role, short), outer)
        )

    def _evidence(self, role: str, name: str, named: bool) -> Evidence:
        if not len(self.sample.values(name)):
            return Evidence.EMPTY
        fits = TESTS[role][not named](self.sample, name)
        return Evidence.FITS if fits else Evidence.DOES_NOT_FIT


def _is_ruled_out(role: str, name: str) -> bool:
    return not set(_NOT.get(role, "").split()).isdisjoint(words_of(name))


def _vagueness(role: str, name: str) -> int:
    """How far down its role's hints a name's best word is."""
    hints, words = ROLES[role].hints.split(), words_of(name)
    vaguest = len(hints) if plain(name) in ROLES[role].vague_names.split() else 0
    return next((at for at, hint in enumerate(hints) if hint in words), vaguest)
