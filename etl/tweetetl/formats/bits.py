"""One bit for each byte of a block, 64 to a word, so that a pass over a block costs little."""

import numpy as np

from ..arrays import Bytes, Flags, Ints, Keys

Bits = Keys
_CACHED_BYTES = 1 << 20
_ONE, _TOP = np.uint64(1), np.uint64(63)


def find(data: Bytes, *values: int) -> list[Bits]:
    """Where each value is. There is always a spare zero bit at the end."""
    found = np.zeros((len(values), len(data) // 64 + 1), "<u8")
    wanted = np.array(values, np.uint8)[:, None]
    for start in range(0, len(data), _CACHED_BYTES):
        packed = np.packbits(data[start : start + _CACHED_BYTES] == wanted, 1, "little")
        found.view(np.uint8)[:, start // 8 : start // 8 + packed.shape[1]] = packed
    return list(found)


def positions(bits: Bits) -> Ints:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))


def last(bits: Bits) -> int:
    """The position of the last set bit, or -1."""
    word = len(bits) - 1 - int((bits[::-1] != 0).argmax())
    return word * 64 + int(bits[word]).bit_length() - 1 if bits[word] else -1


def following(bits: Bits) -> Bits:
    """The bytes just after those that are set."""
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> _TOP
    return moved


def between(bits: Bits) -> Bits:
    """From each odd-numbered set bit up to, but not including, the next."""
    parity = bits ^ (bits << _ONE)
    for shift in (2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(shift)
    parity[1:] ^= -np.bitwise_xor.accumulate(parity[:-1] >> _TOP)
    return parity


def is_set(bits: Bits, at: Ints) -> Flags:
    found: Flags = (bits.view(np.uint8).take(at >> 3) >> (at & 7).astype(np.uint8) & 1).view(bool)
    return found


class Ranks:
    """Counts the set bits before any position."""

    def __init__(self, bits: Bits) -> None:
        self._bits = bits
        self._through = np.cumsum(np.bitwise_count(bits), dtype=np.int32)

    def before(self, at: Ints) -> Ints:
        later = self._bits.take(at >> 6) >> (at & 63).astype(np.uint64)
        counts: Ints = self._through.take(at >> 6) - np.bitwise_count(later)
        return counts
