"""Ridge regression of several targets at once, by conjugate gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from .files import Array

Product = Callable[[Array], Array]


class Layout(NamedTuple):
    """How an array holds several targets' values: by default, in a column for each.

    With `counts`, it is flat: the first target's `counts[0]` values, then the second's, and so on.
    """

    counts: Ints | None = None

    def dot(self, first: Array, second: Array) -> Array:
        """For each target, the sum of the products of its values."""
        if self.counts is None:
            return np.einsum("ij,ij->j", first, second)
        return np.add.reduceat(first * second, np.cumsum(self.counts) - self.counts)

    def spread(self, values: Array) -> Array:
        """From one value for each target, an array to combine with those of this layout."""
        return values if self.counts is None else np.repeat(values, self.counts)


class Problem(NamedTuple):
    """`times` multiplies weights by a matrix X, and `transposed` multiplies by its transpose."""

    times: Product
    transposed: Product
    penalty: float
    weights: Layout = Layout()
    rows: Layout = Layout()
    damping: Array | float = 1  # Slows some weights, so that fewer steps are needed.


def solve(
    problem: Problem,
    residual: Array,
    importance: Array | None = None,
    start: Array | None = None,
    steps: int = 10,
) -> tuple[Array, Array]:
    """The weights and biases with the least squared error + penalty |weights|².

    `residual` is what is left to explain with no bias and the weights at `start`, or else at 0. It
    is updated in place. `importance` multiplies each squared error. Centring fits the bias.
    """
    times, transposed, penalty, by_weight, by_row, damping = problem
    importance = np.ones_like(residual) if importance is None else importance
    total = by_row.dot(importance, np.ones_like(residual)) + 1e-20

    def centre(rows: Array) -> Array:
        mean = by_row.dot(importance, rows) / total
        rows -= by_row.spread(mean)
        return mean

    bias = centre(residual)
    direction, previous = by_weight.spread(np.zeros_like(bias)), np.ones_like(bias)
    weights = direction if start is None else start
    for _ in range(steps):
        gradient = transposed(importance * residual) - penalty * weights
        damped = damping * gradient
        size = by_weight.dot(gradient, damped)
        direction, previous = damped + direction * by_weight.spread(size / previous), size + 1e-20
        change = times(direction)
        mean = centre(change)
        curvature = by_row.dot(importance * change, change)
        step = size / (curvature + penalty * by_weight.dot(direction, direction) + 1e-20)
        weights = weights + by_weight.spread(step) * direction
        residual -= by_row.spread(step) * change
        bias -= step * mean
    return weights, bias
