"""Rank each city's words. An author counts once for a word, so one bot cannot make it local."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Ints, distinct, earlier_equals, whole
from .posts import Posts

_PRIOR_SHARE = 0.1  # The prior weighs as much as this share of the data.


class Counts(NamedTuple):
    """`authors[i]` authors in `city[i]` used `word[i]`. City c has `voices[c]` authors."""

    word: Ints
    city: Ints
    authors: Floats
    voices: Floats

    def by_word(self, values: Floats) -> Floats:
        """For each entry, the total of `values` over all the entries of its word."""
        return np.bincount(self.word, values)[self.word].astype(float)

    @property
    def city_total(self) -> Floats:
        return np.bincount(self.city, self.authors)[self.city].astype(float)


def _tfidf(counts: Counts) -> Floats:
    cities_with_word = counts.by_word(np.ones(len(counts.word)))
    return counts.authors / counts.city_total * np.log(len(counts.voices) / cities_with_word)


def _log_odds(counts: Counts) -> Floats:
    """The z-score of log-odds against the other cities, with a prior from all of them."""
    here, everywhere = counts.authors, counts.by_word(counts.authors)
    size, total = counts.city_total, counts.authors.sum()

    def odds(used: Floats, words: Floats) -> tuple[Floats, Floats]:
        used = used + _PRIOR_SHARE * everywhere
        return np.log(used / (words + _PRIOR_SHARE * total - used + 1)), 1 / used

    ours, our_variance = odds(here, size)
    theirs, their_variance = odds(everywhere - here, total - size)
    return (ours - theirs) / np.sqrt(our_variance + their_variance)


def _gain_ratio(counts: Counts) -> Floats:
    """What a word tells of the city, over its own entropy. It goes to the cities that favour it."""

    def mass(count: Floats) -> Floats:
        return count * np.log(np.maximum(count, 1))

    here, voices, everyone = counts.authors, counts.voices[counts.city], counts.voices.sum()
    users = counts.by_word(here)
    entropy = mass(everyone) - mass(users) - mass(everyone - users)
    gain = entropy + counts.by_word(mass(here) + mass(voices - here) - mass(voices))
    lift = here / voices / (users / everyone)
    return gain / np.maximum(entropy, 1e-9) * here / users * (lift > 1)


METHODS: dict[str, Callable[[Counts], Floats]] = {
    "log-odds": _log_odds,
    "tfidf": _tfidf,
    "gain-ratio": _gain_ratio,
}


def rank_words(posts: Posts, top: int, min_authors: int = 1, method: str = "log-odds") -> pa.Table:
    """The `top` words of each city in the posts, as columns city, rank, word, score and authors."""
    tokens, cities, authors = posts.tokens(), whole(posts.rows["city"]), posts.authors
    labels = pc.unique(cities).sort()
    city_of_row = pc.index_in(cities, labels).to_numpy().astype(np.int64)
    voices, voice = np.unique(authors * len(labels) + city_of_row, return_inverse=True)
    said = distinct(voice[tokens.row] << 32 | tokens.word)
    pairs, count = np.unique(
        (voices % len(labels))[said >> 32] << 32 | said & 0xFFFFFFFF, return_counts=True
    )
    city, word = pairs >> 32, pairs & 0xFFFFFFFF
    sizes = np.bincount(voices % len(labels)).astype(float)
    score = METHODS[method](Counts(word, city, count.astype(float), sizes))

    kept = np.flatnonzero((count >= min_authors) & (score > 1e-12))
    table = pa.table(
        {
            "city": city[kept],
            "word": tokens.words.take(word[kept]),
            "score": score[kept],
            "authors": count[kept],
        }
    ).sort_by([("city", "ascending"), ("score", "descending"), ("word", "ascending")])
    city = table["city"].combine_chunks().to_numpy()
    rank = earlier_equals(city) + 1
    table = table.set_column(0, "city", labels.take(city)).add_column(1, "rank", pa.array(rank))
    return table.filter(rank <= top)
