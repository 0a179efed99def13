"""The radius that holds the truth four times in five, for each level of a model's doubt."""

import numpy as np

from ...arrays import Floats
from ..files import Array, Arrays

COVERAGE = 0.8
_ROWS_A_LEVEL, _MOST_LEVELS = 100, 40


def fit_radii(doubt: Floats, errors: Floats, weights: Array, scale_km: float) -> Arrays:
    """From held-out rows. `scale_km` is the data's mean distance from its centre."""
    levels = int(np.clip(weights.sum() // _ROWS_A_LEVEL, 1, _MOST_LEVELS))
    edges = np.unique(np.quantile(doubt, np.arange(1, levels + 1) / levels, method="lower"))
    level = np.searchsorted(edges, doubt)
    radii = []
    for inside in level == np.arange(len(edges))[:, None]:
        share = min(COVERAGE * (1 + 1 / inside.sum()), 1)  # Few rows need a wider circle.
        radii.append(
            np.quantile(errors[inside], share, weights=weights[inside], method="inverted_cdf")
        )
    # The last radius is for far more doubt than any held-out row had.
    edges[-1] += 0.1 * scale_km**0.5
    return {"doubts": edges, "radii_km": np.maximum([*radii, max(*radii, 2 * scale_km)], 0.05)}


def radius_km(arrays: Arrays, doubt: Floats) -> Floats:
    return arrays["radii_km"][np.searchsorted(arrays["doubts"], doubt)]
