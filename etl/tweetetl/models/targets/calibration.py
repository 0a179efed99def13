"""Turn a classifier's scores into probabilities, by a rising piecewise-linear map and a softmax."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Ints, distinct, softmax
from ..files import Array, Arrays

AXES = {"knots": "knots", "logits": "knots", "leaning": "CITIES"}
_QUANTILES = np.array([0.05, 0.15, 0.3, 0.5, 0.75])  # Of the true classes' scores: the knots.
_FAR = 1e4
_PULL = 0.1  # Towards the usual slope. It matters only when there are few rows.
_LEAST_SHARE = 0.02
_LIKELIEST = 64  # This many classes count singly, and about as many stand for all the others.
_TIE_BREAK = 1e-6


class Rivals(NamedTuple):
    """For each held-out row, some `classes` and their `scores`. Its true class is the first.

    `log_count` is the log of how many classes each column stands for.
    """

    classes: Ints
    scores: Array
    log_count: Array

    @classmethod
    def of(cls, scores: Array, labels: Ints, log_prior: Array) -> "Rivals":
        """From rows by classes: every class or, of many, the likeliest and a sample of the rest."""
        rows, count = np.arange(len(labels))[:, None], scores.shape[1]
        key = scores + _TIE_BREAK * log_prior
        key[rows, labels[:, None]] = np.inf
        every = max((count - _LIKELIEST) // _LIKELIEST, 1)
        rest = np.arange(_LIKELIEST + every // 2, count, every)
        ranks = np.append(np.arange(min(count, _LIKELIEST)), rest)
        classes = np.argsort(-key, axis=1)[:, ranks]
        stands_for = np.where(ranks < _LIKELIEST, 1, (count - _LIKELIEST) / max(len(rest), 1))
        log_count = np.broadcast_to(np.log(stands_for, dtype=np.float32), classes.shape)
        return cls(classes, scores[rows, classes], log_count)


def fit(batches: Iterable[Rivals], usual_slope: float, log_prior: Array) -> Arrays:
    """The map that makes held-out labels likeliest, from one batch of rows or more.

    It also learns how much of `log_prior` to add, which is more where the scores say little.
    The loss is convex in the map's slopes, so Newton's method takes a few steps. SciPy's optimiser
    would take longer to import.
    """
    classes, scores, log_count = map(np.concatenate, zip(*batches, strict=True))
    right = np.sort(scores[:, 0])
    inner = right[(_QUANTILES * len(right)).astype(int)] if len(right) else []
    knots = distinct(np.concatenate([[-_FAR, _FAR], inner]).clip(-_FAR, _FAR))
    ramps = [scores.clip(low, high) - np.clip(0, low, high) for low, high in pairwise(knots)]
    lean = log_prior[classes] / usual_slope  # On the scale of a score.
    pieces = np.stack([*ramps, lean], -1, dtype=np.float32)
    observed, pull = pieces[:, 0].sum(0, dtype=float), _PULL * (5 / usual_slope) ** 2
    usual = np.append(np.full(len(ramps), usual_slope), 0.0)

    def loss(slopes: Array) -> tuple[float, Array]:
        p = softmax(pieces @ slopes.astype(np.float32) + log_count)
        surprise = -np.log(p[:, 0] + 1e-30).sum(dtype=float)
        return surprise + pull / 2 * ((slopes - usual) ** 2).sum(), p

    slopes, least, (value, p) = usual, _LEAST_SHARE * usual, loss(usual)
    for _ in range(20):
        weighted = pieces * p[..., None]
        expected = weighted.sum(1, dtype=float)
        gradient = expected.sum(0) - observed + pull * (slopes - usual)
        second = (weighted.transpose(0, 2, 1) @ pieces).sum(0, dtype=float)
        hessian = second - expected.T @ expected + pull * np.eye(len(slopes))
        free = (slopes > least) | (gradient < 0)
        step = np.zeros_like(slopes)
        step[free] = np.linalg.lstsq(hessian[np.ix_(free, free)], gradient[free])[0]
        trials = ((slopes - step / 2**halvings).clip(least) for halvings in range(8))
        better = next(((s, *found) for s in trials if (found := loss(s))[0] < value - 0.01), None)
        if better is None:
            break
        slopes, value, p = better
    logits = np.append(0, np.cumsum(slopes[:-1] * np.diff(knots)))
    return {"knots": knots, "logits": logits, "leaning": slopes[-1] / usual_slope * log_prior}


def probabilities(arrays: Arrays, scores: Array) -> Array:
    """Apply what `fit` gave. A model file may have no leaning."""
    return softmax(np.interp(scores, arrays["knots"], arrays["logits"]) + arrays.get("leaning", 0))
