"""Cut strings into words, and give each word, and each run of words, a 64-bit key.

Names in the atlas and the strings to resolve both come through here, so changing a key means
running `scripts/build_names.py` again.
"""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Bools, Ints, numbered

Keys: TypeAlias = np.ndarray[Any, np.dtype[np.uint64]]

# Python's \w leaves out accents, and the vowel signs of South Asian scripts.
_LETTER = r"[\w\u0300-\u036f\u064b-\u065f\u0900-\u0eff]"
_TOKEN = re.compile(
    r"[A-Za-z]+(?=[ ,\n])|[,\n]"  # Most tokens are these, so they are tried first.
    r"|(?:[A-Za-z]\.)+[A-Za-z]\b\.?"  # U.S.A.
    r"|(?i:ste?|ft|mt|co|[nsew])\."  # A dot that does not end a name.
    rf"|{_LETTER}+(?:['’]{_LETTER}+)*"
    r"|[\U0001f1e6-\U0001f1ff]{2}|\U0001f3f4[\U000e0061-\U000e007f]+"  # Flags.
    r"|(?<= )-|-(?= )|[^\s#\ufe0f-]"  # A hyphen between two words is as good as a space.
)
_HANDLE_OR_LINK = re.compile(r"@\w+|https?://\S+|www\.\S+")
_ENDS_A_CJK_NAME = re.compile(r"(?<=[都道府県市区省])")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", ".": "", "'": "", "’": ""}
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")
)
_SHORTER = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt", "&": "and"}
_STEP = np.uint64(0x9E3779B97F4A7C15)


def plain(word: str) -> str:
    """A word without its capitals, accents, dots and apostrophes: "Saint" and "St." give "st"."""
    if word.isascii() and word.isalpha():
        word = word.lower()
    else:
        word = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN) or word
    return _SHORTER.get(word, word)


def word_keys(words: Sequence[str]) -> Keys:
    """The key of each plain word."""
    digests = [blake2b(word.encode(errors="replace"), digest_size=8).digest() for word in words]
    return np.frombuffer(b"".join(digests), "<u8")


def extended(run: Keys, word: Keys) -> Keys:
    """The key of a run of words with one more word after it."""
    return run * _STEP + word


class Tokens:
    """The words and marks of some strings, end to end. A line break follows each string.

    Every array has an entry for each token. `string` is the number of the string that it is in.
    """

    def __init__(self, strings: Sequence[str]) -> None:
        text = "".join([string.replace("\n", "|") + "\n" for string in strings])
        text = _HANDLE_OR_LINK.sub("|", unicodedata.normalize("NFKC", text)).replace("_", " ")
        tokens = _TOKEN.findall(_ENDS_A_CJK_NAME.sub(" ", text))
        written, self._which = numbered(tokens)
        self._plain = list(map(plain, written))

        self.key: Keys = word_keys(self._plain)[self._which]
        self.is_flag = self._where(
            [
                "\U0001f1e6" <= word <= "\U0001f1ff\U0001f1ff" or word[1:2] > "\U000e0060"
                for word in self._plain
            ]
        )
        self.is_word = self._where([word[0].isalnum() for word in self._plain])
        self.is_number = self._where([word[0].isdigit() for word in self._plain])
        self.is_capitalised = self._where([not word[0].islower() for word in written])
        self.is_upper = self._where([word.isupper() for word in written])
        self.length = np.array(list(map(len, self._plain)), np.intp)[self._which]
        ends = self.among({"\n"})
        self.string: Ints = np.cumsum(ends) - ends

    def _where(self, by_distinct_token: list[bool]) -> Bools:
        return np.array(by_distinct_token, bool)[self._which]

    def among(self, words: frozenset[str] | set[str]) -> Bools:
        """Which tokens are one of these plain words or marks."""
        return self._where([word in words for word in self._plain])
