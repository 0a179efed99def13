"""Logistic regression for each city, with the SVM's features and method."""

from typing import Annotated, ClassVar

import numpy as np

from ...arrays import Flags
from ...options.modelling import Wording
from ..files import Array
from .svm import COST, Svm

_LONGEST_STEP = 4  # In logits. Newton's method would overshoot for a post that is far off.


class Logistic(Svm):
    rank = 4
    logit_scale = 1
    grid: ClassVar = {"cost": (1.5, 15.0)}
    rounds = 5

    class Options(Wording, total=False):
        cost: Annotated[float, COST._replace(default=5.0)]

    def loss(self, outputs: Array, inside: Flags) -> tuple[Array, Array]:
        """The logistic loss near some outputs: the change that each wants, and its curvature."""
        chance = 1 / (1 + np.exp(-outputs.clip(-15, 15)))
        error = inside - chance
        curvature = np.maximum(chance * (1 - chance), np.abs(error) / _LONGEST_STEP)
        return error / curvature, curvature
