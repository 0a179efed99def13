"""Naive Bayes: multinomial, Bernoulli and complement. It needs only counts, so it can stream."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, Keys, distinct, search, whole
from ...errors import TweetetlError
from ...options import Option, Settings
from ...options.modelling import Wording
from .. import linear
from ..features.hashing import CLASS_MASK, Features, Recipe
from ..files import Array, Arrays
from ..matrices import rows_of, sum_by
from ..posts import Posts

# What --tune tries for each variant. The first is the default.
_ALPHAS = {"complement": (1.0, 0.3, 3.0), "multinomial": (0.1, 0.03, 0.3)}
_ALPHAS["bernoulli"] = _ALPHAS["multinomial"]
# With an alpha of 0, a word unseen in a city gets 1 / (2 x all the words in training).
_PRESET_ALPHA = {"laplace": 1.0, "floor": 0.0}
_SHARD_BITS = 5


class Tally(NamedTuple):
    """How often each feature occurs in each class. A cell is a feature's key + a class, sorted."""

    cells: Keys
    counts: Ints

    @classmethod
    def of(cls, features: Features, labels: Ints) -> "Tally":
        keys = distinct(features.key)
        by_class = sum_by(labels, features.uses, labels.max(initial=0) + 1)
        counts = (by_class @ features.terms(keys).sign()).T.tocsr()
        cells = keys[rows_of(counts)] | counts.indices.astype(np.uint64)
        return cls(cells, counts.data.astype(np.int32))

    def plus(self, other: "Tally") -> "Tally":
        at = np.searchsorted(self.cells, other.cells)
        known = np.append(self.cells, ~np.uint64(0))[at] == other.cells
        counts = self.counts.copy()
        counts[at[known]] += other.counts[known]
        cells = np.insert(self.cells, at[~known], other.cells[~known])
        return Tally(cells, np.insert(counts, at[~known], other.counts[~known]))

    def shards(self) -> list["Tally"]:
        """The tally cut by its keys' first bits. Working on one at a time saves memory."""
        firsts = np.arange(1, 1 << _SHARD_BITS, dtype=np.uint64) << np.uint64(64 - _SHARD_BITS)
        edges = np.searchsorted(self.cells, firsts)
        return list(map(Tally, np.split(self.cells, edges), np.split(self.counts, edges)))

    def renumbered(self, numbers: Ints) -> "Tally":
        """With each class c as `numbers[c]`."""
        cells = self.cells & ~CLASS_MASK | numbers.astype(np.uint64)[self.cells & CLASS_MASK]
        order = np.argsort(cells, kind="stable")
        return Tally(cells[order], self.counts[order])


@dataclass
class NaiveBayes(linear.LinearClassifier):
    # Of absorbed posts: the rows of each city, and for each shard, a few tallies that number the
    # cities in that order.
    _sizes: Counter[str] = field(default_factory=Counter)
    _piles: list[list[Tally]] = field(default_factory=list)

    rank = 2
    may_lean = False  # Its answers are those of the published recipes.
    logit_scale = 0.5
    grid: ClassVar = {"variant": ("multinomial", "bernoulli")}

    class Options(Wording, total=False):
        variant: Annotated[
            Literal["complement", "multinomial", "bernoulli"],
            Option("complement cross-validates best.", "complement"),
        ]
        alpha: Annotated[
            float | None, Option("Smoothing. Default: the variant's own.", None, "X", 1e-12, 10**6)
        ]
        preset: Annotated[
            Literal["laplace", "floor"] | None, Option("A classic recipe, with its own cleaning.")
        ]

    @classmethod
    def trials(cls, given: Settings) -> list[Settings]:
        if preset := given.get("preset"):
            if any(given.get(name) for name in ("variant", "alpha", "use_mentions")):
                raise TweetetlError(
                    "A --preset is a whole recipe. Leave out --variant, --alpha and --use-mentions."
                )
            return [{"variant": "multinomial", "alpha": _PRESET_ALPHA[preset], "pairs": False}]
        variants = [trial["variant"] for trial in super().trials(given)]
        return [
            {"variant": variant, "alpha": alpha, "pairs": variant == "complement"}
            for variant in variants
            for alpha in ([given["alpha"]] if "alpha" in given else _ALPHAS[variant])
        ]

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.parameters["pairs"], counted=self.parameters["variant"] == "multinomial")

    def absorb(self, posts: Posts) -> None:
        self.concurrent = False  # Each fit would hold a copy of a large tally.
        city = whole(posts.rows["city"])
        self._sizes.update(
            {one["values"]: one["counts"] for one in city.value_counts().to_pylist()}
        )
        labels = pc.index_in(city, pa.array(list(self._sizes))).to_numpy()
        shards = Tally.of(posts.features(self.recipe), labels).shards()
        self._piles = self._piles or [[] for _ in shards]
        for pile, shard in zip(self._piles, shards, strict=True):
            pile.append(shard)
            while len(pile) > 1 and len(pile[-2].cells) < 4 * len(pile[-1].cells):
                pile[-2:] = [pile[-2].plus(pile[-1])]

    def fit(self, posts: Posts) -> Arrays:
        cities = self.meta["cities"]
        tally = Tally.of(posts.features(self.recipe), posts.labels)
        shards = self._with_absorbed(tally) if self._piles else [tally]
        sizes = np.bincount(posts.labels, minlength=len(cities)) + [self._sizes[c] for c in cities]
        return weights_of(shards, sizes, self.parameters["variant"], self.parameters["alpha"])

    def _with_absorbed(self, tally: Tally) -> Iterator[Tally]:
        numbers = pc.index_in(pa.array(list(self._sizes)), pa.array(self.meta["cities"])).to_numpy()
        for pile, shard in zip(self._piles, tally.shards(), strict=True):
            pile[:] = [reduce(Tally.plus, pile)]
            yield pile[0].renumbered(numbers).plus(shard)

    def scores(self, posts: Posts) -> Array:
        return log_probabilities(self.weights, self.arrays["absent"], posts.features(self.recipe))


def weights_of(shards: Iterable[Tally], sizes: Array, variant: str, alpha: float) -> Arrays:
    """A linear model's arrays, and the weight of a feature that is `absent` from each class.

    `shards` are a tally in order, no feature in two. `sizes` is the number of texts in each class.
    """
    parts, totals, withouts = [], np.zeros(len(sizes)), np.zeros(len(sizes))
    for cells, count in shards:
        key, city = cells & ~CLASS_MASK, (cells & CLASS_MASK).astype(np.int32)
        totals += np.bincount(city, count, len(sizes))
        if variant == "complement":
            feature = np.cumsum(np.diff(key, prepend=~key[:1]) != 0) - 1
            everywhere = np.bincount(feature, count)[feature] + alpha
            weight = np.log(everywhere / (everywhere - count))
        elif variant == "bernoulli":
            # A word and the same letters as a pair are one feature, which a text can have twice.
            without = np.log((sizes[city] - count).clip(0) + alpha) - np.log(sizes[city] + alpha)
            weight = np.log1p(count / alpha) - without
            withouts += np.bincount(city, without, len(sizes))
        else:
            weight = np.log1p(count / alpha) if alpha else np.log(count)
        parts.append(linear.pack(key, city, weight))

    arrays = linear.joined(parts)
    vocabulary = max(len(arrays["keys"]), 1)
    bias = np.log(np.maximum(sizes, 0.01) / max(sizes.sum(), 1))
    if variant == "complement":
        absent, bias = np.log(totals.sum() - totals + alpha * vocabulary), 1e-9 * bias
    elif variant == "bernoulli":
        absent = np.log(alpha / (sizes + alpha))
        bias += vocabulary * np.log((sizes + alpha) / (sizes + 2 * alpha)) + withouts
    elif alpha:
        absent = np.log(alpha / (totals + alpha * vocabulary))
    else:
        absent = np.zeros(len(sizes))
        arrays["weight"] += np.log(2 * totals.sum() / totals[arrays["city"]])
    return arrays | {"bias": bias, "absent": absent}


def log_probabilities(weights: linear.Weights, absent: Array, features: Features) -> Array:
    """Texts by classes, as overconfident as Naive Bayes always is."""
    known = features.sums(search(features.key, weights.keys)[1])
    joint = weights.sums(features) + known[:, None] * absent + weights.bias
    joint -= joint.max(1, keepdims=True)
    return joint - np.log(np.exp(joint).sum(1, keepdims=True))
