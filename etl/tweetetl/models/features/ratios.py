"""One city against the rest, on features scaled by their Naive Bayes log-count ratios.

A city gets weights only for its own name, and for the features that are used there at all often.
So no feature has many weights, and thousands of cities cost little more than dozens.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Ints, distinct
from ...pool import Pool
from ...progress import progress
from .. import linear
from ..files import Array, Arrays
from ..matrices import Matrix, by_column, one_hot, rows_of, sum_by
from ..posts import Posts
from ..ridge_solver import Layout, Problem
from .hashing import Recipe

RECIPE = Recipe(pairs=True, grams=(3, 4, 5), inner_names=True)
CALIBRATING_ROWS = 30_000
_SMOOTHING = 0.25
_LEAST_SHARE = 0.01  # Of a feature's uses, that a city must have to get a weight for it.
_SMALLEST_WEIGHT = 0.02
_DAMPING = 0.0005  # Slows the common features, which halves the steps needed.
# Small cities are solved together, up to so many uses of their features, or cities times terms.
_USES_AT_ONCE, _CELLS_AT_ONCE = 1 << 20, 1 << 23
_MOST_THREADS = 4  # Each may hold a copy of the texts.


class Block(NamedTuple):
    """The problems of some `cities`, as one: `left @ right` is the rows of each by its weights.

    `feature`, `ratio` and `frequency` are of each weight. A row is a text that has one of the
    city's features, or else stands for all those inside or outside the city that have none.
    """

    cities: Ints
    weights: Layout
    feature: Ints
    ratio: Array
    frequency: Array
    rows: Layout
    inside: Flags
    texts_in_row: Array
    left: Matrix
    right: Matrix

    def outputs(self, weights: Array) -> Array:
        """For each row, the sum of the weights of its features."""
        return self.left @ (self.right @ weights)

    def problem(self, penalty: float) -> Problem:
        """Its solution, times `ratio`, gives weights."""
        left, right = self.left.T, self.right.T
        return Problem(
            lambda direction: self.outputs(self.ratio * direction),
            lambda errors: self.ratio * (right @ (left @ errors)),
            penalty,
            self.weights,
            self.rows,
            1 / (1 + _DAMPING * self.ratio**2 * self.frequency),
        )


class Solution(NamedTuple):
    """A block's weights and its cities' biases, both to be multiplied by each city's `boost`."""

    weights: Array
    bias: Array
    boost: Array | float = 1


class OneVsRest:
    """Training posts, counted so that the `block` of any cities can be cut out and solved."""

    def __init__(self, posts: Posts) -> None:
        assert posts.names
        features, labels, names = posts.features(RECIPE), posts.labels, posts.names.keys
        cities = len(names)
        self.keys, self._labels = distinct(np.append(features.key, names)), labels
        self.name_columns = np.searchsorted(self.keys, names)
        self._sizes = np.bincount(labels, minlength=cities)
        self.prior = (self._sizes + 0.1) / (len(labels) + 0.1 * cities)
        terms = features.terms(self.keys)
        counts = sum_by(labels, features.uses, cities) @ terms.sign()
        self._frequency, totals = counts.sum(0), counts.sum(1).astype(float)
        pseudo = _SMOOTHING * np.count_nonzero(self._frequency) + 1
        balance = np.log((totals.sum() - totals + pseudo) / (totals + pseudo))
        self._balance = balance.astype(np.float32)
        own = counts[np.arange(cities), self.name_columns]
        # Of the texts with a city's name in them, the share that are from there.
        self.name_share = (own + 1) / (self._frequency[self.name_columns] + 1)
        counts.data *= counts.data >= _LEAST_SHARE * self._frequency[counts.indices]
        counts.eliminate_zeros()
        counts.sort_indices()
        # A name gets a weight even if its city never uses it. Then half a use holds its place.
        self._counts = counts.maximum(one_hot(self.name_columns, len(self.keys), own.clip(0.5)))
        self._texts, self._terms = features.uses.tocsc(), terms.tocsc()
        self._texts.data *= features.scales()[self._texts.indices]

    def block(self, cities: Ints) -> Block:
        own = self._counts[cities]
        city, here, frequency = rows_of(own), own.data, self._frequency[own.indices]
        odds = (here + _SMOOTHING) / ((frequency - here).clip(0) + _SMOOTHING)
        ratio = np.abs(np.log(odds) + self._balance[cities][city]) * (here >= 1)
        terms, owner, right = _apart(self._terms[:, own.indices], city, len(cities))
        texts, owner, left = _apart(self._texts[:, terms], owner, len(cities), spare_rows=2)
        rows = Layout(heights := np.bincount(owner))
        inside = self._labels.take(texts, mode="clip") == cities[owner]
        rest_outside, rest_inside = np.cumsum(heights) - [[2], [1]]
        inside[rest_outside], inside[rest_inside] = False, True
        texts_in_row = (texts < len(self._labels)).astype(np.float32)
        found, sizes = rows.dot(texts_in_row, inside), self._sizes[cities]
        texts_in_row[rest_outside] = len(self._labels) - sizes - (heights - 2 - found)
        texts_in_row[rest_inside] = sizes - found
        weights = Layout(np.diff(own.indptr))
        return Block(
            cities, weights, own.indices, ratio, frequency, rows, inside, texts_in_row, left, right
        )

    def _blocks(self) -> list[Ints]:
        """The cities in groups to solve together, the most laborious first."""
        uses = self._counts.sign() @ self._frequency
        order = np.argsort(-uses, kind="stable")
        by_uses = np.cumsum(uses[order], dtype=float) // _USES_AT_ONCE
        by_cells = np.arange(len(order)) * max(self._texts.shape) // _CELLS_AT_ONCE
        return np.split(order, np.flatnonzero(np.diff(by_uses) + np.diff(by_cells)) + 1)

    def fit(self, solve: Callable[[Block], Solution]) -> Arrays:
        """Solve every block, and return the arrays of a linear model, less its tiny weights."""

        def solved(cities: Ints) -> tuple[Array, ...]:
            weights, bias, boost = solve(block := self.block(cities))
            kept = np.abs(weights) > _SMALLEST_WEIGHT
            weights *= block.weights.spread(np.broadcast_to(boost, len(cities)))
            city = block.weights.spread(cities.astype(np.uint16))
            return block.feature[kept], city[kept], weights[kept], bias * boost

        blocks, parts = self._blocks(), []
        with Pool(_MOST_THREADS) as pool, progress("Training", len(blocks)) as show:
            for part in pool.map(solved, blocks):
                parts.append(part)
                show(lambda: len(parts))
        feature, city, weight, bias = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(feature, kind="stable")
        keys = self.keys[feature[order]]
        return linear.pack(keys, city[order], weight[order]) | {
            "bias": bias[np.argsort(np.concatenate(blocks))]
        }


def _apart(
    matrix: Matrix, owner: Ints, owners: int, spare_rows: int = 0
) -> tuple[Ints, Ints, Matrix]:
    """Give each owner of some columns its own copy of the rows that they use, and some spare rows.

    Returns the old number and the owner of each new row, in order of owner, and the new matrix.
    """
    height = matrix.shape[0] + spare_rows
    cells = np.repeat((owner * height).astype(np.int32), np.diff(matrix.indptr))
    cells += matrix.indices
    is_used = np.zeros(owners * height, bool)
    is_used[cells] = is_used.reshape(owners, height)[:, matrix.shape[0] :] = True
    used, number = np.flatnonzero(is_used), np.empty(len(is_used), np.int32)
    number[used] = np.arange(len(used))
    apart = by_column(matrix.data, number[cells], matrix.indptr, len(used))
    return used % height, used // height, apart
