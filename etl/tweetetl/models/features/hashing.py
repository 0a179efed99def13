"""The features of texts: words, pairs of words and character n-grams, each known by a hash.

A text has terms (words and pairs), and a term has features (itself, its n-grams, place names in
it). Keeping the two apart means that n-grams are worked out once for each distinct word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import (
    GOLDEN,
    Flags,
    Ints,
    Keys,
    among,
    bytes_of,
    distinct,
    flags,
    ranges,
    scramble,
    search,
)
from ...records import STRING
from ...stages.text import clean_texts
from ..files import Array
from ..matrices import Matrix, binary, sparse
from .tokens import Tokens

# A key's low bits are zero, so that a count can be filed under key + class.
CLASS_BITS = 16
CLASS_MASK = np.uint64((1 << CLASS_BITS) - 1)
_GRAM_VALUE, _MENTION_VALUE = 0.4, 2.0  # A word or a pair is worth 1.
_SHORTEST_INNER_NAME = 5  # Shorter names turn up inside unrelated words.
_LONGEST_WORD = 60  # Longer ones get no n-grams past this.


@dataclass(frozen=True)
class Recipe:
    """Which features to take from a text, beside its words."""

    pairs: bool = False
    grams: tuple[int, ...] = ()  # The lengths of character n-grams.
    inner_names: bool = False  # Cities' nicknames, and their names in words such as #iloveleeds.
    counted: bool = False  # Whether a repeated word counts again.


class Names(NamedTuple):
    """Place names: the key that each would have as a feature, and its length in letters.

    `nicknames` are the sorted keys of other names, and `nicknamed` says whose each is.
    """

    keys: Keys
    sizes: Ints
    nicknames: Keys = np.zeros(0, np.uint64)
    nicknamed: Ints = np.zeros(0, np.int64)


class Features(NamedTuple):
    """`uses` is a sparse matrix of texts by terms: how often each text has each term.

    Term t has the features `starts[t]:starts[t + 1]`. `size` is a feature's length in letters,
    and negative for an n-gram. `whole` marks those that are a word or a name in one.
    """

    uses: Matrix
    starts: Ints
    key: Keys
    value: Array
    size: Ints
    whole: Flags

    def take(self, chosen: Flags) -> "Features":
        """The features of the texts under a mask."""
        return self._replace(uses=self.uses[np.flatnonzero(chosen)])

    @property
    def owner(self) -> Ints:
        """The term that each feature belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def sums(self, per_feature: Array) -> Array:
        """For each text, the total of `per_feature` over its features."""
        return self.uses @ np.bincount(self.owner, per_feature, len(self.starts) - 1)

    def scales(self) -> Array:
        """For each text, the factor that brings its vector of features to about unit length."""
        return ((self.sums(self.value**2) + 3) ** -0.5).astype(np.float32)

    def _times_used(self) -> Array:
        return np.repeat(self.uses.sum(axis=0), np.diff(self.starts))

    def used(self) -> Flags:
        """Which features occur in any of the texts. After `take`, some do not."""
        return self._times_used() > 0

    def common_keys(self, least: int) -> Keys:
        """The sorted keys with that many uses, after a 0: scikit-learn refuses an empty matrix."""
        keys, which = np.unique(self.key, return_inverse=True)
        return np.append(np.uint64(0), keys[np.bincount(which, self._times_used()) >= least])

    def terms(self, keys: Keys) -> Matrix:
        """A sparse matrix of terms by the sorted `keys`."""
        used = np.flatnonzero(self.used())
        column, known = search(self.key[used], keys)
        used, shape = used[known], (len(self.starts) - 1, len(keys))
        return sparse(self.owner[used], column[known], shape, self.value[used])

    def matrix(self, keys: Keys) -> Matrix:
        """A sparse matrix of texts by the sorted `keys`. Other features are left out."""
        product = self.uses @ self.terms(keys)
        product.sort_indices()  # Sums then round the same way in any batch.
        return product


def _key(hashes: Keys, gram: bool = False) -> Keys:
    return scramble(hashes + np.uint64(gram)) & ~CLASS_MASK


class _Hasher:
    """Polynomial hashes of any part of some words, from prefix sums modulo 2**64."""

    def __init__(self, words: pa.Array) -> None:
        data, bounds = bytes_of(pc.binary_join_element_wise(" ", words, " ", ""))
        self._starts, self.sizes = bounds[:-1], np.diff(bounds) - 2
        self._powers = np.cumprod(np.full(len(data), GOLDEN))
        self._inverses = np.cumprod(np.full(len(data), pow(int(GOLDEN), -1, 1 << 64), np.uint64))
        self._sums = np.append(np.uint64(0), np.cumsum(data * self._powers))
        self.words = self._part(self._starts + 1, self.sizes)

    def _part(self, starts: Ints, size: Ints | int) -> Keys:
        return (self._sums[starts + size] - self._sums[starts]) * self._inverses[starts]

    def joined(self, first: Ints, second: Ints) -> Keys:
        """Two words as one, so that "st albans" and "#StAlbans" are the same feature."""
        return self.words[first] + self.words[second] * self._powers[self.sizes[first] - 1]

    def grams(self, size: int) -> tuple[Ints, Keys]:
        """Each n-gram's word and hash. The spaces around a word count."""
        counts = (self.sizes.clip(max=_LONGEST_WORD) + 3 - size).clip(0)
        owner = np.repeat(np.arange(len(counts)), counts)
        return owner, self._part(ranges(self._starts, counts), size)


def names_of(labels: Sequence[str]) -> Names:
    """A label's name is its first two words before any comma: "stalbans" for "St. Albans, UK"."""
    bare = pc.replace_substring_regex(pa.array(labels, STRING), "[,(].*", "")
    words = pc.list_slice(pc.ascii_split_whitespace(clean_texts(bare).text), 0, 2)
    hasher = _Hasher(pc.binary_join(words, ""))
    return Names(_key(hasher.words), hasher.sizes)


def names_of_cities(labels: Sequence[str]) -> Names:
    """`names_of` some cities, with their other names that are of one or two words."""
    from tweetetl_gazetteer.resolving.resolver import other_names  # Only training loads names.

    own = names_of(labels)
    others = [(name, city) for city, names in enumerate(other_names(labels)) for name in names]
    others = [(name, city) for name, city in others if name.count(" ") < 2]
    keys, first = np.unique(names_of([name for name, _ in others]).keys, return_index=True)
    cities, is_new = (
        np.array([city for _, city in others], np.int64)[first],
        ~np.isin(keys, own.keys),
    )
    return own._replace(nicknames=keys[is_new], nicknamed=cities[is_new])


def extract(tokens: Tokens, recipe: Recipe, names: Names | None = None) -> Features:
    """The features that the recipe asks for. `names` are those to look for inside words."""
    hasher, words = _Hasher(tokens.words), np.arange(len(tokens.words))
    worth = np.where(flags(pc.starts_with(tokens.words, "@")), _MENTION_VALUE, 1)
    # Each entry is some features: their terms, keys, values, sizes, and whether they are whole.
    found: list[tuple[Any, ...]] = [(words, _key(hasher.words), worth, hasher.sizes, True)]
    uses, first, second = _terms(tokens, recipe)
    pairs, sizes = len(words) + np.arange(len(first)), hasher.sizes[first] + hasher.sizes[second]
    found.append((pairs, _key(hasher.joined(first, second)), 1, sizes, False))
    if recipe.inner_names and names:  # "Hull" has the feature of "Kingston upon Hull" too.
        for terms, keys, *_ in list(found):
            at, is_nickname = search(keys, names.nicknames)
            city = names.nicknamed[at[is_nickname]]
            found.append((terms[is_nickname], names.keys[city], 1, names.sizes[city], True))
    for size in recipe.grams:
        owner, hashes = hasher.grams(size)
        found.append((owner, _key(hashes, gram=True), _GRAM_VALUE, -size, False))
    if recipe.inner_names and names:
        for size in distinct(names.sizes[names.sizes >= _SHORTEST_INNER_NAME]).tolist():
            owner, hashes = hasher.grams(size)
            wanted = np.sort(names.keys[names.sizes == size])
            inside = among(_key(hashes), wanted) & (hashes != hasher.words[owner])
            found.append((owner[inside], _key(hashes[inside]), 1, size, True))

    def column(number: int, kind: type) -> Array:
        parts = [np.broadcast_to(part[number], len(part[0])) for part in found]
        return np.concatenate(parts, dtype=kind, casting="unsafe")

    owner, kinds = column(0, np.int32), (np.uint64, np.float32, np.int32, bool)
    order, starts = np.argsort(owner, kind="stable"), np.append(0, np.cumsum(np.bincount(owner)))
    return Features(uses, starts, *(column(n, kind)[order] for n, kind in enumerate(kinds, 1)))


def _terms(tokens: Tokens, recipe: Recipe) -> tuple[Matrix, Ints, Ints]:
    """A matrix of texts by terms, words and then pairs, and each pair's first and second word."""
    later = np.flatnonzero(tokens.follows & recipe.pairs)
    coded = pa.array(tokens.word[later - 1] << 32 | tokens.word[later]).dictionary_encode()
    row = np.concatenate([tokens.row, tokens.row[later]], dtype=np.int32)
    words, pairs = len(tokens.words), coded.dictionary.to_numpy()
    term = np.concatenate([tokens.word, words + coded.indices.to_numpy()], dtype=np.int32)
    uses = sparse(row, term, (tokens.height, words + len(pairs)))
    return uses if recipe.counted else binary(uses), pairs >> 32, pairs & 0xFFFFFFFF
