"""What an estimator is given: some posts, with their words, features and labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock

import numpy as np
import pyarrow as pa

from ..arrays import Flags, Ints, lengths, whole
from ..errors import TweetetlError
from . import holdout
from .features.hashing import Features, Names, Recipe, extract
from .features.tokens import Tokeniser, Tokens
from .files import Array

MAX_TEXT_BYTES = 1536 << 20  # An Arrow column of text ends at 2 GB, and pooling adds some.


def held_together(batches: Iterable[pa.RecordBatch]) -> pa.Table:
    """The batches as one table. Raises as soon as they have too much text to be in one column."""
    held, size = [], 0
    for rows in batches:
        held.append(rows)
        size += int(lengths(rows["text"]).sum()) if "text" in rows.schema.names else 0
        if size > MAX_TEXT_BYTES:
            raise TweetetlError(
                f"These posts must be in memory together, and are over the limit of "
                f"{MAX_TEXT_BYTES / 2**30:g} GB of text. Use fewer, with filter --max-per-user, "
                "or plain train-nb, which takes any number."
            )
    return pa.Table.from_batches(held)


@dataclass(eq=False)
class Posts:
    """`rows` has a `text` column. `labels` is empty, except in training.

    `names` is for cities: the cities' own names, in the order that the labels number them.
    """

    rows: pa.Table
    tokeniser: Tokeniser
    names: Names | None = None
    labels: Array = field(default_factory=lambda: np.zeros(0))
    given_tokens: Tokens | None = None  # In place of what the tokeniser would make of the texts.
    _taken_from: "tuple[Posts, Flags] | None" = None
    _features: dict[Recipe, Features] = field(default_factory=dict, init=False)
    _lock: Lock = field(default_factory=Lock, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    def tokens(self) -> Tokens:
        """The words of each post."""
        # On Python 3.11, a cached_property would let only one thread tokenise at a time.
        return self.given_tokens or self.tokeniser(whole(self.rows["text"]))

    @cached_property
    def authors(self) -> Ints:
        """Each post's author as 0, 1, 2... A post with none is an author by itself."""
        return holdout.authors_of(self.rows)

    def features(self, recipe: Recipe) -> Features:
        """The hashed words and n-grams of each post. They are worked out only once."""
        if self._taken_from:
            everything, chosen = self._taken_from
            return everything.features(recipe).take(chosen)
        with self._lock:
            if recipe not in self._features:
                self._features[recipe] = extract(self.tokens(), recipe, self.names)
        return self._features[recipe]

    def take(self, chosen: Flags) -> "Posts":
        """The training posts under a mask."""
        rows, labels = self.rows.filter(chosen), self.labels[chosen]
        return replace(self, rows=rows, labels=labels, _taken_from=(self, chosen))

    def batches(self, size: int) -> Iterator["Posts"]:
        """The posts in runs of that many. If there are none, one run is empty."""
        if len(self) <= size:
            yield self
            return
        for start in range(0, len(self), size):
            run = slice(start, start + size)
            yield Posts(self.rows[run], self.tokeniser, self.names, self.labels[run])
