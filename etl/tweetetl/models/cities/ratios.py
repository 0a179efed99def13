"""One city against the rest, on features scaled by their Naive Bayes log-count ratios.

A city gets weights only for its own name and the features seen in it, so that hundreds of cities
stay cheap to train and small to store.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Ints, distinct
from ..features import Recipe, sparse
from ..files import Array, Arrays
from . import linear
from .learner import Examples

RECIPE = Recipe(pairs=True, grams=(3, 4, 5), inner_names=True)
_SMOOTHING = 0.25
_SMALLEST_WEIGHT = 0.02


class Block(NamedTuple):
    """Some cities' features. `left @ right` is texts by `columns`; `ratio` is columns by cities."""

    columns: Ints
    left: Any
    right: Any
    ratio: Array


class Solved(NamedTuple):
    cities: Ints
    feature: Ints
    city: Ints
    weight: Array
    bias: Array

    @classmethod
    def of(
        cls, cities: Ints, columns: Ints, weights: Array, bias: Array, boost: Array | float = 1
    ) -> "Solved":
        feature, city = np.nonzero(np.abs(weights) > _SMALLEST_WEIGHT)
        return cls(
            cities, columns[feature], cities[city], (weights * boost)[feature, city], bias * boost
        )


class Problem:
    def __init__(self, examples: Examples) -> None:
        features, labels, names = examples
        self.keys = distinct(np.append(features.key, names.keys))
        self.name_columns = np.searchsorted(self.keys, names.keys)
        self.prior = (np.bincount(labels, minlength=examples.cities) + 0.1) / (
            len(labels) + 0.1 * examples.cities
        )
        texts, terms = features.factors(self.keys)
        members = sparse(labels, np.arange(len(labels)), (examples.cities, len(labels)))
        self._counts = members @ texts @ terms.sign()
        self.frequency, totals = self._counts.sum(0), self._counts.sum(1).astype(float)
        pseudo = _SMOOTHING * np.count_nonzero(self.frequency) + 1
        self._balance = np.log((totals.sum() - totals + pseudo) / (totals + pseudo)).astype(
            np.float32
        )
        own = self._counts[np.arange(examples.cities), self.name_columns]
        # Of the texts with a city's name in them, the share that are from there.
        self.name_share = (own + 1) / (self.frequency[self.name_columns] + 1)
        texts.data *= np.repeat(features.scales(), np.diff(texts.indptr))
        self._texts, self._terms = texts.tocsc(), terms.tocsc()

    def block(self, cities: Ints) -> Block:
        own = self._counts[cities]
        columns = distinct(np.append(own.indices, self.name_columns[cities]))
        inside, everywhere = own[:, columns].toarray(order="F").T, self.frequency[columns, None]
        ratio = (
            np.log((inside + _SMOOTHING) / (everywhere - inside + _SMOOTHING))
            + self._balance[cities]
        )
        right = self._terms[:, columns].tocsr()
        used = np.flatnonzero(np.diff(right.indptr))
        return Block(
            columns, self._texts[:, used].tocsr(), right[used], np.abs(ratio) * (inside > 0)
        )

    def pack(self, solved: Iterable[Solved]) -> Arrays:
        cities, feature, city, weight, bias = map(np.concatenate, zip(*solved, strict=True))
        order = np.argsort(feature, kind="stable")
        return linear.pack(
            self.keys[feature[order]], city[order], weight[order], bias[np.argsort(cities)]
        )
