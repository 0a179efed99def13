"""Test spans of bytes against a set of words, without building a string for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import GOLDEN, Bytes, Flags, Ints, Keys, bytes_of, cut, flags, prefixes

_SLOT_BITS = 16


def _slots(keys: Keys) -> Ints:
    return (keys * GOLDEN >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


class WordSet:
    """A set of words, such as a stop list, in which many spans of bytes are looked up at once.

    A word under eight bytes is its own 64-bit key. Only the few others need a true comparison.
    """

    def __init__(self, words: pa.Array) -> None:
        self.words = words
        data, bounds = bytes_of(words)
        slots = _slots(keys := prefixes(data, bounds[:-1], bounds[1:]))
        self._unsure = np.bincount(slots, minlength=1 << _SLOT_BITS) > 1
        self._unsure[slots[np.diff(bounds) >= 8]] = True
        self._keys = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._keys[slots] = keys

    def holds(self, data: Bytes, starts: Ints, stops: Ints) -> Flags:
        """Return a mask of the spans of `data` that are words in the set."""
        slots = _slots(keys := prefixes(data, starts, stops))
        found: Flags = self._keys.take(slots) == keys
        unsure = np.flatnonzero(self._unsure.take(slots))
        spans = cut(data, starts.take(unsure), stops.take(unsure))
        found[unsure] = flags(pc.is_in(spans, value_set=self.words.view(pa.binary())))
        return found
