"""Test spans of bytes against a set of words, without building a string for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import GOLDEN, Bytes, Flags, Ints, Keys, bytes_of, cut, flags, windows

_SLOT_BITS = 16
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def _prefixes(data: Bytes, starts: Ints, stops: Ints) -> tuple[Keys, Ints]:
    """Each span's first eight bytes as a number, and its slot in a table."""
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    keys = windows(padded, "<u8")[starts] & _MASKS.take(stops - starts, mode="clip")
    return keys, (keys * GOLDEN >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


class WordSet:
    """A word under eight bytes is its own key. Only the few others need a true comparison."""

    def __init__(self, words: pa.Array) -> None:
        self.words = words
        data, bounds = bytes_of(words)
        keys, slots = _prefixes(data, bounds[:-1], bounds[1:])
        self._unsure = np.bincount(slots, minlength=1 << _SLOT_BITS) > 1
        self._unsure[slots[np.diff(bounds) >= 8]] = True
        self._keys = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._keys[slots] = keys

    def holds(self, data: Bytes, starts: Ints, stops: Ints) -> Flags:
        keys, slots = _prefixes(data, starts, stops)
        found: Flags = self._keys.take(slots) == keys
        unsure = np.flatnonzero(self._unsure.take(slots))
        spans = cut(data, starts.take(unsure), stops.take(unsure))
        found[unsure] = flags(pc.is_in(spans, value_set=self.words.view(pa.binary())))
        return found
