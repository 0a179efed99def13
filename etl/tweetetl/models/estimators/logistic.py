"""Logistic regression for each city: the SVM's features, by stochastic gradient descent."""

from typing import Annotated, Any, ClassVar

from ...options.modelling import Wording
from .svm import COST, Svm

_STEPS = 20_000  # Few rows need more passes.


class Logistic(Svm):
    rank = 4
    logit_scale = 1
    grid: ClassVar = {"cost": (1.5, 15.0)}

    class Options(Wording, total=False):
        cost: Annotated[float, COST._replace(default=5.0)]

    def solver(self, rows: int) -> Any:
        from sklearn.linear_model import SGDClassifier

        penalty, passes = 1 / (self.parameters["cost"] * rows), 10 + _STEPS // rows
        return SGDClassifier("log_loss", alpha=penalty, max_iter=passes, tol=None, random_state=0)
