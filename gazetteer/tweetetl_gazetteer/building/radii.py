"""The radius of the one circle that best stands for a place of unknown shape."""

import numpy as np

from ..arrays import Floats

# Towns are not round: a circle of equal area misses their arms.
WIDENING = 1.2
# Built-up km² = AREA_SCALE * population ** AREA_POWER. scripts/build_gazetteers.py fits both.
AREA_SCALE = 0.000732
AREA_POWER = 0.896


def radius_from_area(area_km2: Floats) -> Floats:
    radius: Floats = np.round(WIDENING * np.sqrt(area_km2 / np.pi), 3)
    return np.maximum(radius, 0.001)


def radius_from_population(population: Floats) -> Floats:
    return radius_from_area(np.where(population > 0, AREA_SCALE * population**AREA_POWER, np.nan))
