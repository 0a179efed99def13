"""The world's land. `land.npz` holds Natural Earth's (public domain), simplified."""

from pathlib import Path

import numpy as np

from ..arrays import Flags, Floats

LAND_STEPS = 100  # To a degree.


def shores() -> tuple[list[Floats], Flags]:
    """Each shore, as rows of longitude and latitude; and which are of lakes. Those come last."""
    with np.load(Path(__file__).with_name("land.npz")) as land:
        rings = np.split(np.cumsum(land["steps"], 1).T / LAND_STEPS, land["starts"][1:])
        return rings, land["is_lake"]
