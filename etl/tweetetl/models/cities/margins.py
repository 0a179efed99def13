"""A linear SVM and logistic regression, on scikit-learn's liblinear."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...progress import progress
from ..files import Arrays
from . import linear
from .learner import Examples, Learner, Parameters
from .ratios import RECIPE, Problem, Solved

_NEVER = -10.0


def _svm(c: float) -> Any:
    from sklearn.svm import LinearSVC

    return LinearSVC(C=c, dual=True, tol=0.1, random_state=0)


def _logistic(c: float) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=c, solver="liblinear", dual=True, tol=0.1, random_state=0)


def _fit(solver: Callable[[float], Any], examples: Examples, parameters: Parameters) -> Arrays:
    """One city at a time: liblinear's threads would share one random generator."""
    problem, solved = Problem(examples), []
    with progress("Training", examples.cities) as show, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Liblinear failed to converge")
        # scikit-learn 1.12 takes liblinear from LogisticRegression, so pyproject.toml stops short.
        warnings.filterwarnings("ignore", ".* deprecated in version 1.10")
        for city in np.arange(examples.cities)[:, None]:
            columns, left, right, ratio = problem.block(city)
            inside = examples.labels == city
            weights, bias = np.zeros_like(ratio), np.array([_NEVER * (1 - 2 * inside.any())])
            if inside.any() and not inside.all():
                right.data *= ratio[right.indices, 0]
                fitted = solver(parameters["c"]).fit(left @ right, inside)
                weights, bias = fitted.coef_.T * ratio, fitted.intercept_
            solved.append(Solved.of(city, columns, weights, bias))
            show(solved.__len__)
    return problem.pack(solved)


def _learner(solver: Callable[[float], Any], costs: tuple[float, ...], slope: float) -> Learner:
    grid = [{"c": c} for c in costs]
    return Learner(
        lambda _: RECIPE, partial(_fit, solver), linear.scaled_scores, grid, slope, concurrent=False
    )


SVM = _learner(_svm, (0.3, 0.1, 1.0), slope=3.0)
LOGISTIC = _learner(_logistic, (5.0, 1.5, 15.0), slope=1.0)
