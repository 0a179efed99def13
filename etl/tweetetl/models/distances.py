"""Summaries of errors in kilometres."""

from typing import Any

import numpy as np

from ..arrays import Floats

WITHIN_KM = (10, 25, 161)


def error_summary(errors: Floats) -> dict[str, Any]:
    """Empty if there are no errors to summarise. `error_percentiles_km` runs from 0 to 100."""
    if not len(errors):
        return {}
    return {
        "median_km": float(np.median(errors)),
        "mean_km": float(errors.mean()),
        **{f"acc_{km}km": float((errors <= km).mean()) for km in WITHIN_KM},
        "error_percentiles_km": np.percentile(errors, np.arange(101)).round(2).tolist(),
    }
