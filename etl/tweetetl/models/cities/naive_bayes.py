"""Naive Bayes: multinomial, Bernoulli and complement. It needs only counts, so it can stream."""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Ints, Keys
from ..features import CLASS_MASK, Features, Recipe
from ..files import Array, Arrays
from . import linear
from .learner import Examples, Learner, Parameters

VARIANTS: dict[str, dict[str, Any]] = {
    "complement": {"variant": "complement", "alpha": 1.0, "pairs": True},
    "multinomial": {"variant": "multinomial", "alpha": 0.1, "pairs": False},
    "bernoulli": {"variant": "bernoulli", "alpha": 0.1, "pairs": False},
}
# With an alpha of 0, a word unseen in a city gets 1 / (2 x all the words in training).
PRESETS = {
    "laplace": {"variant": "multinomial", "alpha": 1.0, "pairs": False},
    "floor": {"variant": "multinomial", "alpha": 0.0, "pairs": False},
}


class Tally(NamedTuple):
    """How often each feature occurs in each class, in order of feature key + class."""

    cells: Keys
    counts: Ints

    @classmethod
    def of(cls, features: Features, labels: Ints) -> "Tally":
        row, feature = features.flat()
        cells, counts = np.unique(
            features.key[feature] | labels[row].astype(np.uint64), return_counts=True
        )
        return cls(cells, counts.astype(np.int32))

    def plus(self, other: "Tally", sign: int = 1) -> "Tally":
        at = np.searchsorted(self.cells, other.cells)
        known = np.append(self.cells, ~np.uint64(0))[at] == other.cells
        counts = self.counts.copy()
        counts[at[known]] += sign * other.counts[known]
        cells = np.insert(self.cells, at[~known], other.cells[~known])
        counts = np.insert(counts, at[~known], other.counts[~known])
        return Tally(cells, counts) if sign > 0 else Tally(cells[counts > 0], counts[counts > 0])

    def renumbered(self, numbers: Ints) -> "Tally":
        cells = self.cells & ~CLASS_MASK | numbers.astype(np.uint64)[self.cells & CLASS_MASK]
        order = np.argsort(cells, kind="stable")
        return Tally(cells[order], self.counts[order])


def weights(tally: Tally, sizes: Array, parameters: Parameters) -> Arrays:
    """`sizes` is the texts in each class. `absent` is the weight of a feature not seen in one."""
    key, city, count = (
        tally.cells & ~CLASS_MASK,
        (tally.cells & CLASS_MASK).astype(np.int32),
        tally.counts,
    )
    feature = np.cumsum(np.diff(key, prepend=~key[:1]) != 0, dtype=np.int32) - 1
    vocabulary, alpha = int(feature.max(initial=0)) + 1, parameters["alpha"]
    totals = np.bincount(city, count, len(sizes))
    bias = np.log(np.maximum(sizes, 0.01) / max(sizes.sum(), 1))
    if parameters["variant"] == "complement":
        everywhere = np.bincount(feature, count)[feature] + alpha
        weight = np.log(everywhere / (everywhere - count))
        absent, bias = np.log(totals.sum() - totals + alpha * vocabulary), 1e-9 * bias
    elif parameters["variant"] == "bernoulli":
        # A word and the same letters as a pair are one feature, which a text can have twice.
        without = np.log((sizes[city] - count).clip(0) + alpha) - np.log(sizes[city] + alpha)
        weight, absent = np.log1p(count / alpha) - without, np.log(alpha / (sizes + alpha))
        bias += vocabulary * np.log((sizes + alpha) / (sizes + 2 * alpha))
        bias += np.bincount(city, without, len(sizes))
    elif alpha:
        weight, absent = np.log1p(count / alpha), np.log(alpha / (totals + alpha * vocabulary))
    else:
        weight, absent = np.log(count / totals[city] * 2 * totals.sum()), np.zeros(len(sizes))
    return linear.pack(key, city, weight, bias) | {"absent": absent}


def scores(arrays: Arrays, features: Features) -> Array:
    """Log probabilities, as overconfident as Naive Bayes always is."""
    sums, known = linear.weighted_sums(arrays, features)
    joint = sums + known[:, None] * arrays["absent"] + arrays["bias"]
    joint -= joint.max(1, keepdims=True)
    return joint - np.log(np.exp(joint).sum(1, keepdims=True))


def _fit(examples: Examples, parameters: Parameters) -> Arrays:
    sizes = np.bincount(examples.labels, minlength=examples.cities)
    return weights(Tally.of(examples.features, examples.labels), sizes, parameters)


def _recipe(parameters: Parameters) -> Recipe:
    return Recipe(pairs=parameters["pairs"], counted=parameters["variant"] == "multinomial")


_GRID = [
    usual | {"alpha": usual["alpha"] * times}
    for usual in VARIANTS.values()
    for times in (1, 0.3, 3)
]
LEARNER = Learner(_recipe, _fit, scores, _GRID, slope=0.5)
