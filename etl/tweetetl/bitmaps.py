"""Search a block of bytes with bitmaps: one bit for each byte, 64 to a word.

A bitmap marks some bytes of a block, such as its quotes. It is an eighth of the size of a NumPy
mask, so combining two is that much faster. A position is a byte's offset in the block.
"""

from functools import cached_property

import numpy as np

from .arrays import Bytes, Flags, Ints, Keys, windows

Bitmap = Keys
_CACHED_BYTES = 1 << 18
_ONE, _TOP = np.uint64(1), np.uint64(63)
_EACH_BYTE = 0x0101010101010101
_HIGH_BITS = np.uint64(0x80 * _EACH_BYTE)
# At 8 * byte + n: the place of that byte's set bit number n.
_PLACES = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").ravel()


def from_mask(mask: Flags) -> Bitmap:
    """Pack a boolean mask into a bitmap. It always ends with a spare word of zeros."""
    found = np.zeros(len(mask) // 64 + 2, "<u8")
    found.view(np.uint8)[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
    return found


def find(data: Bytes, *values: int) -> list[Bitmap]:
    """For each byte value, return a bitmap of where it occurs in the data."""
    found = [np.zeros(len(data) // 64 + 2, "<u8") for _ in values]
    for start in range(0, len(data), _CACHED_BYTES):
        for bitmap, value in zip(found, values, strict=True):
            packed = np.packbits(data[start : start + _CACHED_BYTES] == value, bitorder="little")
            bitmap.view(np.uint8)[start // 8 : start // 8 + len(packed)] = packed
    return found


def following(bitmap: Bitmap) -> Bitmap:
    """Return a bitmap of the bytes that come just after the marked ones."""
    moved = bitmap << _ONE
    moved[1:] |= bitmap[:-1] >> _TOP
    return moved


def between(bitmap: Bitmap) -> Bitmap:
    """Pair up the marks, and return a bitmap of the bytes inside each pair.

    For a bitmap of quotes, that is the quoted text, with its opening quote but not its closing one.
    """
    parity, shifted = bitmap.copy(), np.empty_like(bitmap)
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= np.left_shift(parity, np.uint64(shift), out=shifted)
    parity[1:] ^= -np.bitwise_xor.accumulate(parity[:-1] >> _TOP)
    return parity


def is_set(bitmap: Bitmap, at: Ints) -> Flags:
    """Return whether the byte at each of the positions `at` is marked."""
    found: Flags = (bitmap.view(np.uint8).take(at >> 3) >> (at & 7).astype(np.uint8) & 1).view(bool)
    return found


def positions(bitmap: Bitmap) -> Ints:
    """Return the position of every marked byte, in order."""
    words = np.flatnonzero(bitmap != 0)
    parts = bitmap.take(words).view(np.uint8)
    some = np.flatnonzero(parts != 0)
    firsts = (words.take(some >> 3) << 3 | some & 7) << 3
    at = np.flatnonzero(np.unpackbits(parts.take(some), bitorder="little").view(bool))
    found: Ints = firsts.take(at >> 3) | at & 7
    return found


class RankIndex:
    """Answers rank (`before`) and select (`nth`) queries on a bitmap, without listing its marks."""

    def __init__(self, bitmap: Bitmap) -> None:
        self.bitmap = bitmap

    @cached_property
    def _earlier(self) -> Ints:
        """How many set bits come before each word, and then how many there are in all."""
        counts = np.zeros(len(self.bitmap) + 1, np.int64)
        np.cumsum(np.bitwise_count(self.bitmap), dtype=np.int64, out=counts[1:])
        return counts

    @cached_property
    def _words(self) -> Ints:
        """The word that holds each set bit."""
        ends = np.bincount(self._earlier[1:])
        return ends.cumsum(out=ends)

    def before(self, at: Ints) -> Ints:
        """Return how many marks come before each position."""
        word = at >> 6
        later = self.bitmap.take(word) >> (at & 63).view(np.uint64)
        counts: Ints = self._earlier[1:].take(word) - np.bitwise_count(later)
        return counts

    def nth(self, numbers: Ints) -> Ints:
        """Return the position of the marks with these numbers, counting from 0."""
        word = self._words.take(numbers)
        bitmap, rank = self.bitmap.take(word), numbers - self._earlier.take(word)
        # Each byte of `through` counts its word's set bits so far, so one subtraction compares
        # all eight with the rank, and tells how many whole bytes to skip.
        through = np.bitwise_count(bitmap.view(np.uint8)).view(np.uint64) * np.uint64(_EACH_BYTE)
        passed = (rank.view(np.uint64) * np.uint64(_EACH_BYTE) | _HIGH_BITS) - through & _HIGH_BITS
        skipped = np.bitwise_count(passed).astype(np.int64) << 3
        rank -= through.view(np.int64) << 8 >> skipped & 255
        byte = bitmap.view(np.int64) >> skipped & 255
        found: Ints = (word << 6) + skipped + _PLACES.take((byte << 3) + rank)
        return found

    def next(self, at: Ints) -> Ints:
        """Return the position of the first mark at or after each position. There must be one."""
        near = windows(self.bitmap.view(np.uint8), "<i8")[at >> 3] >> (at & 7)
        found: Ints = at + np.bitwise_count(~near & near - 1)
        if len(far := np.flatnonzero(near == 0)):
            found[far] = self.nth(self.before(at.take(far)))
        return found
