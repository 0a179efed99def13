"""What a source of positions answers, and which answers are good enough."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...arrays import Flags, Floats, Ints, Keys, search

# Working columns: hashes of a row's author, its profile, and its id and text. 0 for none.
AUTHOR, PROFILE, POST = "__locate_author", "__locate_profile", "__locate_post"


class Guesses(NamedTuple):
    """A position for each of some rows. `level` is a place in LEVELS, or -1 for no answer.

    `confidence` is the chance of being within NEAR_KM. `centrality` is below 0 for an answer that
    lies away from the rest of the file.
    """

    lat: Floats
    lon: Floats
    level: Ints
    confidence: Floats
    centrality: Floats

    @classmethod
    def of_towns(cls, lat: Floats, lon: Floats, confidence: Floats) -> "Guesses":
        """Answers at the level of a town. There is none where `lat` is NaN."""
        return cls(lat, lon, np.where(np.isnan(lat), -1, 0), confidence, np.zeros(len(lat)))

    def take(self, rows: Ints) -> "Guesses":
        """The guesses at these positions. -1 gives no answer."""
        blank = (np.nan, np.nan, -1, np.nan, 0)
        return Guesses(*(np.append(own, none)[rows] for own, none in zip(self, blank, strict=True)))

    def spread(self, mask: Flags) -> "Guesses":
        """These guesses, which are for the rows under a mask, with no answer for the others."""
        return self.take(np.where(mask, np.cumsum(mask) - 1, -1))

    def replaced(self, mask: Flags, others: "Guesses") -> "Guesses":
        """These guesses, but with the others' under the mask."""
        return Guesses(*(np.where(mask, new, old) for new, old in zip(others, self, strict=True)))


Guesser = Callable[[pa.RecordBatch], Guesses]


class Standard(NamedTuple):
    """The widest level, and the least confidence, that the user accepts."""

    coarsest: int
    least_confidence: float

    def refusals(self, guesses: Guesses) -> tuple[Flags, Flags]:
        """Which answers are too coarse, and which of the others are too unsure."""
        too_coarse = guesses.level > self.coarsest
        unsure = guesses.confidence < self.least_confidence
        return too_coarse, (guesses.level >= 0) & ~too_coarse & unsure

    def accepts(self, guesses: Guesses) -> Flags:
        too_coarse, unsure = self.refusals(guesses)
        return (guesses.level >= 0) & ~too_coarse & ~unsure


def positions_in(ordered: Keys, keys: Keys) -> Ints:
    """Where each key is in a sorted array, or -1."""
    at, is_there = search(keys, ordered)
    return np.where(is_there, at, -1)
