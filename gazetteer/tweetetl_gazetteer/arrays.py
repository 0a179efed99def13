"""Array types, and helpers for lists of varying length stored end to end in one array."""

from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any, TypeAlias, TypeVar

import numpy as np

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Bools: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
T = TypeVar("T", bound=Hashable)


def numbered(values: Sequence[T]) -> tuple[list[T], Ints]:
    """The distinct values, and each one's number: "b", "a", "b" gives ["b", "a"] and 0, 1, 0."""
    numbers = dict(zip(dict.fromkeys(values), count()))
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Expand ranges, given by their starts and lengths, into (range's index, value) arrays.

    Starts [10, 20] and counts [2, 1] give [0, 0, 1] and [10, 11, 20].
    """
    group = np.repeat(np.arange(len(counts)), counts)
    before = np.cumsum(counts) - counts
    return group, np.arange(len(group)) + (starts - before).take(group)


def runs(group: Ints) -> tuple[Ints, Ints]:
    """The start and the length of each run of equal values: [7, 7, 9] gives [0, 2], [2, 1]."""
    first = np.ones(len(group) + 1, bool)
    np.not_equal(group[1:], group[:-1], out=first[1:-1])
    edges = np.flatnonzero(first)
    return edges[:-1], edges[1:] - edges[:-1]


def members(ordered: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Find whole numbers in a sorted array of them: (index in `wanted`, index in `ordered`).

    [0, 2, 2] and [2, 1, 0] give [0, 0, 2] and [1, 2, 0].
    """
    counts = np.bincount(ordered, minlength=wanted.max(initial=0) + 1)
    return spread((np.cumsum(counts) - counts)[wanted], counts[wanted])
