"""A linear support vector machine for each city, on features scaled by ratios.

It is fitted by Newton's method, each round of which is a ridge regression with weighted rows.
"""

from typing import Annotated, ClassVar

import numpy as np

from ...arrays import Flags
from ...options import Option
from ...options.modelling import Wording
from ..features.ratios import CALIBRATING_ROWS, RECIPE, Block, OneVsRest, Solution
from ..files import Array, Arrays
from ..linear import LinearClassifier
from ..posts import Posts
from ..ridge_solver import solve

COST = Option("How closely to fit. Default: 0.3 for svm, 5 for logistic.", 0.3, "C", 1e-6, 10**6)


class Svm(LinearClassifier):
    rank = 3
    recipe = RECIPE
    logit_scale, calibrating_rows = 3, CALIBRATING_ROWS
    grid: ClassVar = {"cost": (0.1, 1.0)}
    rounds, steps = 4, 4  # Of Newton's method, and of conjugate gradients in each.

    class Options(Wording, total=False):
        cost: Annotated[float, COST]

    def loss(self, outputs: Array, inside: Flags) -> tuple[Array, Array]:
        """The squared hinge near some outputs: the change that each wants, and its curvature."""
        wanted = np.where(inside, np.float32(1), np.float32(-1)) - outputs
        return wanted, np.float32(2) * ((wanted > 0) == inside)

    def fit(self, posts: Posts) -> Arrays:
        return OneVsRest(posts).fit(self._solve)

    def _solve(self, block: Block) -> Solution:
        problem = block.problem(1 / self.parameters["cost"])
        solution, bias = np.zeros_like(block.ratio), np.zeros(len(block.cities), np.float32)
        outputs = np.zeros(block.inside.shape, np.float32)
        for _ in range(self.rounds):
            wanted, curvature = self.loss(outputs, block.inside)
            outputs += wanted
            solution, shift = solve(
                problem, wanted, curvature * block.texts_in_row, solution, self.steps
            )
            outputs -= wanted  # It now holds what was not achieved.
            bias += shift
        return Solution(block.ratio * solution, bias)
