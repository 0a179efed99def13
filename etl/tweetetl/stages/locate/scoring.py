"""Score each source's blind guesses at a file's geotagged rows, and calibrate it on them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tweetetl_gazetteer import haversine_km
from tweetetl_gazetteer.resolving.whereabouts import NEAR_KM

from ...arrays import Flags, Floats, calibration_error, distinct, scramble
from ..position import points
from .guesses import AUTHOR, Guesses, Standard

_UNCHANGED = np.array([0.0, 1.0, 0.0])
# How hard each weight is held to _UNCHANGED. It takes a few dozen authors to move one far.
_STIFFNESS = np.array([4.0, 16.0, 4.0])
_STEPS, _BINS = 12, 10


class Calibration(NamedTuple):
    """Corrects a source's confidence for one file. Call it on guesses.

    The new log-odds are `weights` times a constant, the old log-odds, and the centrality. A file
    that was collected by position has nobody far from its centre, and one by topic has many.
    """

    weights: Floats

    def __call__(self, guesses: Guesses) -> Guesses:
        return guesses._replace(confidence=_logistic(_terms(guesses) @ self.weights).round(6))


def _terms(guesses: Guesses) -> Floats:
    chance = guesses.confidence.clip(0.001, 0.999)
    return np.stack([np.ones(len(chance)), np.log(chance / (1 - chance)), guesses.centrality], 1)


def _logistic(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def _errors_km(guesses: Guesses, geotagged: pa.RecordBatch) -> Floats:
    return haversine_km(guesses.lat, guesses.lon, *points(geotagged))


def calibrate(
    blind: Guesses, geotagged: pa.RecordBatch, usable: Flags
) -> tuple[Calibration, Guesses]:
    """Return the calibration from the `usable` rows, and the blind guesses calibrated.

    For the second, each half of the authors is calibrated on the other half.
    """
    authors = geotagged[AUTHOR].to_numpy()
    authors = np.where(authors == 0, scramble(np.arange(len(authors), dtype=np.uint64)), authors)
    _, which, posts = np.unique(authors, return_inverse=True, return_counts=True)
    shares = 1 / posts[which]  # Each author counts once, so that a bot does not set the scale.
    terms, is_near = _terms(blind), _errors_km(blind, geotagged) < NEAR_KM

    def fitted(rows: Flags) -> Calibration:
        rows = rows & usable & (blind.level >= 0)
        return Calibration(_fit(terms[rows], is_near[rows], shares[rows]))

    is_odd = authors % 2 == 1
    crossed = fitted(is_odd)(blind).replaced(is_odd, fitted(~is_odd)(blind))
    return fitted(usable), crossed


def _fit(terms: Floats, outcomes: Flags, shares: Floats) -> Floats:
    """The weights of a logistic regression, by Newton's method with steps of at most 1."""
    weights = _UNCHANGED
    for _ in range(_STEPS):
        chance = _logistic(terms @ weights)
        slope = (shares * (chance - outcomes)) @ terms + _STIFFNESS * (weights - _UNCHANGED)
        curvature = (terms.T * (shares * chance * (1 - chance))) @ terms + np.diag(_STIFFNESS)
        step = np.linalg.solve(curvature, slope)
        weights = weights - step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-3:
            break
    return weights


def scores(
    blind: Mapping[str, tuple[Guesses, Flags]], geotagged: pa.RecordBatch, standard: Standard
) -> dict[str, Any]:
    """The manifest's entries, from each source's blind guesses and the rows it may be scored on.

    There is no score for the sources together. `author` would answer most geotagged rows, and few
    of the others, so such a score would flatter the rows that were really inferred.
    """
    if not len(geotagged):
        return {}
    authors = distinct(geotagged[AUTHOR].to_numpy())
    return {
        "geotagged_authors": int(np.count_nonzero(authors)),
        "scores": {
            source: _score(guesses, _errors_km(guesses, geotagged), usable, standard)
            for source, (guesses, usable) in blind.items()
        },
    }


def _score(guesses: Guesses, km: Floats, usable: Flags, standard: Standard) -> dict[str, Any]:
    """All but `rows` and `answered` are of the answers, and are left out if there are none."""
    answered, rows = usable & standard.accepts(guesses), int(usable.sum())
    km, confidence = km[answered], guesses.confidence[answered]
    if not len(km):
        return {"rows": rows, "answered": 0.0}
    figures: dict[str, Any] = {
        "answered": len(km) / rows,
        "median_km": np.median(km),
        "within_25km": np.mean(km < 25),
        "within_161km": np.mean(km < NEAR_KM),
        "mean_confidence": np.mean(confidence),
        "calibration_error": calibration_error(confidence, km < NEAR_KM, _BINS),
    }
    return {"rows": rows} | {name: round(float(value), 4) for name, value in figures.items()}
