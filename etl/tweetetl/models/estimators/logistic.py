"""Logistic regression for each city: the SVM's features, with another of scikit-learn's solvers."""

from typing import Annotated, Any, ClassVar

from ...options.modelling import Wording
from .svm import COST, Svm


class Logistic(Svm):
    rank = 4
    logit_scale = 1
    grid: ClassVar = {"cost": (1.5, 15.0)}

    class Options(Wording, total=False):
        cost: Annotated[float, COST._replace(default=5.0)]

    def solver(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(C=self.parameters["cost"], solver="newton-cg", tol=1e-4)
