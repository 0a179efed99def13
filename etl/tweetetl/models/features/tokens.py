"""Raw text to a model's words. Every model cleans for itself, with settings that it stores."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Flags, Ints, flags
from ...pool import Pool
from ...records import STRING
from ...stages.stopwords import stop_list
from ...stages.text import clean_texts

_BLOCK_BYTES = 2 << 20  # Cleaning takes about twenty times the memory of its texts.
# NLTK's English list as it stood when it had 127 words.
FUNCTION_WORDS = """
    i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she
    her hers herself it its itself they them their theirs themselves what which who whom this that
    these those am is are was were be been being have has had having do does did doing a an the and
    but if or because as until while of at by for with about against between into through during
    before after above below to from up down in out on off over under again further then once here
    there when where why how all any both each few more most other some such no nor not only own
    same so than too very s t can will just don should now
"""


class Tokens(NamedTuple):
    """The words of `height` texts, end to end. Token i is `words[word[i]]`, in text `row[i]`.

    `follows[i]` says whether it comes straight after token i - 1, so that the two make a pair.
    """

    height: int
    row: Ints
    word: Ints
    follows: Flags
    words: pa.Array

    def only(self, kept: Flags) -> "Tokens":
        """The tokens under a mask."""
        follows = self.follows & np.append(False, kept[:-1])
        return self._replace(row=self.row[kept], word=self.word[kept], follows=follows[kept])

    def among(self, words: pa.Array) -> Flags:
        """Which tokens are one of these words."""
        return flags(pc.is_in(self.words, value_set=words))[self.word]


def split_words(texts: pa.Array, extra: pa.Array | None = None) -> Tokens:
    """Split texts at white space. `extra` lists more words for each text, which form no pairs."""
    lists = pc.ascii_split_whitespace(texts.fill_null(""))
    words, row = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    follows = np.diff(row, prepend=-1) == 0
    if extra is not None:
        words = pa.concat_arrays([words, extra.flatten()])
        row = np.append(row, pc.list_parent_indices(extra).to_numpy())
        follows = np.append(follows, np.zeros(len(row) - len(follows), bool))
    coded = words.dictionary_encode()
    tokens = Tokens(
        len(texts), row, coded.indices.to_numpy().astype(np.int64), follows, coded.dictionary
    )
    return tokens.only(~tokens.among(pa.array([""])))


def _joined(blocks: Sequence[Tokens]) -> Tokens:
    """The tokens of consecutive blocks of texts, with one list of words."""
    coded = pa.concat_arrays([block.words for block in blocks]).dictionary_encode()
    numbers = coded.indices.to_numpy().astype(np.int64)
    rows, words, height = [], [], 0
    for block in blocks:
        rows.append(block.row + height)
        words.append(numbers[block.word])
        height, numbers = height + block.height, numbers[len(block.words) :]
    follows = np.concatenate([block.follows for block in blocks])
    return Tokens(height, np.concatenate(rows), np.concatenate(words), follows, coded.dictionary)


def _laplace(texts: pa.Array) -> Tokens:
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), r"""[',/:.#_@$!*()%?+"\\]""", " ")
    tokens = split_words(spaced)
    plain = flags(pc.match_substring_regex(tokens.words, "^[a-z]{2,}$"))[tokens.word]
    return tokens.only(plain & ~tokens.among(pa.array(FUNCTION_WORDS.split())))


def _floor(texts: pa.Array) -> Tokens:
    return split_words(pc.replace_substring_regex(pc.utf8_lower(texts), r"[^a-z0-9\s]", ""))


_PRESETS = {"laplace": _laplace, "floor": _floor}


@dataclass(frozen=True)
class Tokeniser:
    """Called with raw texts, gives their tokens. `only_words`, if given, is all the vocabulary."""

    stopwords: Sequence[str] = ()
    use_mentions: bool = False
    preset: str | None = None
    only_words: Sequence[str] | None = None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Tokeniser":
        """From a command's `stopwords`, `use_mentions` and `preset`, where it has them."""
        stopwords = sorted(stop_list(settings.get("stopwords"))[0].to_pylist())
        return cls(stopwords, bool(settings.get("use_mentions")), settings.get("preset"))

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def _lists(self) -> tuple[pa.Array, pa.Array]:
        return pa.array(self.stopwords, STRING), pa.array(self.only_words or (), STRING)

    def __call__(self, texts: pa.Array) -> Tokens:
        blocks = min(texts.nbytes // _BLOCK_BYTES + 1, len(texts))
        if blocks < 2:
            return self._tokens(texts)
        edges = np.linspace(0, len(texts), blocks + 1).astype(int).tolist()
        with Pool() as pool:
            return _joined(list(pool.map(self._tokens, (texts[a:b] for a, b in pairwise(edges)))))

    def _tokens(self, texts: pa.Array) -> Tokens:
        if self.preset:
            tokens = _PRESETS[self.preset](texts)
        else:
            text, *_, mentions = clean_texts(texts)
            handles = pc.binary_join_element_wise("@", pc.ascii_lower(mentions.values), "")
            extra = pa.ListArray.from_arrays(mentions.offsets, handles)
            tokens = split_words(text, extra if self.use_mentions else None)
        stopwords, vocabulary = self._lists
        if self.stopwords:
            tokens = tokens.only(~tokens.among(stopwords))
        return tokens if self.only_words is None else tokens.only(tokens.among(vocabulary))
