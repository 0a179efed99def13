"""Rewrite the non-ASCII characters in a run of UTF-8. Python sees only the distinct ones."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, reduce
from operator import ne, or_

import numpy as np
import pyarrow as pa
from unidecode import unidecode

from .. import bitmaps
from ..arrays import Bytes, Ints, prefixes, splice, windows

_WIDTHS = np.repeat([1, 2, 3, 4], [0xC0, 32, 16, 16])  # Of a character, by its first byte.
_APOSTROPHES = "’‘ʼ´＇"
_JOINERS = "\u200c\u200d\u05be\u05f3\u05f4\u0f0b"  # Punctuation that is inside a word.
_INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"


def without_symbols(data: Bytes) -> Bytes:
    """The data with ASCII in place of emoji, punctuation and all else that is not in a word."""
    return _rewrite_characters(data, _symbols(data), _letter_or_ascii)


def transliterated(data: Bytes) -> Bytes:
    """The data with every letter in ASCII, and no apostrophes."""
    return _rewrite_characters(data, _characters(data, *b"'`"), _ascii)


def _characters(data: Bytes, *also: int) -> Ints:
    """Where each non-ASCII character starts, and each byte in `also`."""
    leads = bitmaps.from_mask(data + 1 > 0xC0)
    return bitmaps.positions(reduce(or_, bitmaps.find(data, *also), leads))


def _symbols(data: Bytes) -> Ints:
    """Where non-ASCII characters start, unless their first two bytes show them to be letters."""
    starts = _characters(data)
    openings = windows(data, "<u2")[starts]
    seen, is_letter = np.flatnonzero(np.bincount(openings)), np.zeros(1 << 16, bool)
    is_letter[seen] = list(map(_opens_only_letters, seen.tolist()))
    return starts[~is_letter.take(openings)]


@cache
def _opens_only_letters(opening: int) -> bool:
    first = opening.to_bytes(2, "little")
    width = _WIDTHS[first[0]]
    characters = [first + bytes([last]) for last in range(0x80, 0xC0)] if width == 3 else [first]
    return width < 4 and all(_letter_or_ascii(one) == one for one in characters)


def _rewrite_characters(data: Bytes, starts: Ints, change: Callable[[bytes], bytes]) -> Bytes:
    """Replace the character at each of `starts` with what `change` returns."""
    stops = starts + _WIDTHS.take(data.take(starts))
    coded = pa.array(prefixes(data, starts, stops)).dictionary_encode()
    old = coded.dictionary.to_numpy().astype("<u8").view("S8").tolist()
    new, which = list(map(change, old)), coded.indices.to_numpy()
    at = np.flatnonzero(np.array(list(map(ne, old, new)), bool).take(which))
    return splice(data, starts.take(at), stops.take(at), pa.array(new, pa.binary()), which.take(at))


@lru_cache(maxsize=1 << 16)
def _letter_or_ascii(encoded: bytes) -> bytes:
    """Keep a letter or accent. Turn any other character into the ASCII that it acts like."""
    character = encoded.decode()
    kind = unicodedata.category(character)
    if character in _APOSTROPHES:
        return b"'"
    if character in _INVISIBLE:
        return b""
    if character in "＠＃–":
        return unidecode(character).encode()
    if "\ufe00" <= character <= "\ufe0f" or character == "ℹ":  # Emoji, whatever their category.
        return b" "
    return (
        encoded if kind[0] == "L" or kind in ("Mn", "Mc", "Nd") or character in _JOINERS else b" "
    )


@lru_cache(maxsize=1 << 16)
def _ascii(encoded: bytes) -> bytes:
    folded = unidecode(unicodedata.normalize("NFKC", encoded.decode()))
    return re.sub("[^A-Za-z0-9 ]", "", folded).encode()
