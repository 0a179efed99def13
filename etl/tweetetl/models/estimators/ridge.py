"""The default: ridge regression for each city, solved for many at once."""

from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from ...options import Option
from ...options.modelling import Wording
from ..features.ratios import CALIBRATING_ROWS, RECIPE, Block, OneVsRest, Solution
from ..files import Arrays
from ..linear import LinearClassifier
from ..posts import Posts
from ..ridge_solver import solve

_NAME_WEIGHT = 4  # Where the weight of a name that only its city uses starts, and is shrunk to.
# Ridge output is shrunk for small cities and noisy where low, so it is stretched about a threshold.
_THRESHOLD, _BOOST = 0.2, 0.2


class Ridge(LinearClassifier):
    rank = 1
    recipe = RECIPE
    logit_scale, calibrating_rows = 5, CALIBRATING_ROWS
    grid: ClassVar = {"penalty": (0.3, 3.0)}

    class Options(Wording, total=False):
        penalty: Annotated[float, Option("How hard weights are shrunk.", 1.0, "X", 1e-6, 10**6)]

    def fit(self, posts: Posts) -> Arrays:
        cities = OneVsRest(posts)
        return cities.fit(partial(_solve, cities, self.parameters["penalty"]))


def _solve(every: OneVsRest, penalty: float, block: Block) -> Solution:
    """Minimises |residual|² + penalty |(weights - start) / ratio|²."""
    is_name = block.feature == block.weights.spread(every.name_columns[block.cities])
    start = np.zeros_like(block.ratio)
    start[is_name] = _NAME_WEIGHT * every.name_share[block.cities]
    residual = block.inside.astype(np.float32) - block.outputs(start)
    solution, bias = solve(block.problem(penalty), residual, block.texts_in_row)
    boost = (every.prior[block.cities] ** -_BOOST).astype(np.float32)
    return Solution(start + block.ratio * solution, bias - _THRESHOLD, boost)
