"""Stop lists. `stopwords-english.txt` is the English list of stopwords-iso (MIT)."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import TweetetlError
from ..formats.sources.decoding import read_text
from ..options.types import WordList
from ..records import STRING
from ..wording import encodable
from .text import clean_texts

# Words on that list that say where a text is from. State codes that are far more often
# ordinary words (in, me, or, hi, ok, oh, id) stay on it.
_SPARED = """
    wells new st uk us gb ie ni nz au ac rd sq mt se sw nw ne ec wc sf bc nyc haven hell
    downs downing mill point side state states
    al az ca co de ga il ky la ma md mn mo ms nc nd pa sc sd tn va
"""


def normalise(words: Iterable[str]) -> pa.Array:
    """A list as the cleaner would write its words, so that "I've" matches "ive"."""
    cleaned = clean_texts(pa.array(map(encodable, words), STRING)).text
    return pc.unique(pc.ascii_split_whitespace(cleaned).flatten())


@cache
def english() -> pa.Array:
    listed = normalise(Path(__file__).with_name("stopwords-english.txt").read_text().split())
    return listed.filter(pc.invert(pc.is_in(listed, value_set=pa.array(_SPARED.split()))))


def stop_list(stopwords: WordList) -> tuple[pa.Array, str | list[str]]:
    """From "english", "none", a file or some words: the cleaned words, and what a manifest says."""
    if stopwords is None or (isinstance(stopwords, str) and stopwords.lower() == "none"):
        return normalise([]), "none"
    if isinstance(stopwords, str) and stopwords.lower() == "english":
        return english(), "english"
    if isinstance(stopwords, str | os.PathLike):
        if not Path(stopwords).is_file():
            raise TweetetlError(
                f"--stopwords takes english, none or a file; {stopwords} is not one."
            )
        stopwords = [
            line for line in read_text(stopwords).splitlines() if not line.startswith("# ")
        ]
    words = normalise(stopwords)
    return words, sorted(words.to_pylist())
