"""Estimate the radius of a place of unknown shape, from its area or its population."""

import numpy as np

from ..arrays import Floats

# Towns are not round: a circle of equal area misses their outlying parts.
WIDENING = 1.2
# Built-up km² = AREA_SCALE * population ** AREA_POWER. scripts/build_gazetteers.py fits both.
AREA_SCALE = 0.000732
AREA_POWER = 0.896


def radius_from_area(area_km2: Floats) -> Floats:
    """The radius in km for each area: that of a circle of equal area, times WIDENING."""
    radius: Floats = np.round(WIDENING * np.sqrt(area_km2 / np.pi), 3)
    return np.maximum(radius, 0.001)


def radius_from_population(population: Floats) -> Floats:
    """The radius in km for each population, or NaN where that is missing or 0."""
    return radius_from_area(np.where(population > 0, AREA_SCALE * population**AREA_POWER, np.nan))
