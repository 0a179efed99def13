"""Rebuild the land that the report's maps draw.

    pip install pyshp
    python scripts/build_land.py FOLDER

FOLDER holds Natural Earth's 1:50m land and lakes (public domain), as `natural_earth/physical` does
in conda-forge's `cartopy_offlinedata`.
"""

import sys
from pathlib import Path

import numpy as np
import shapefile
import shapely

from tweetetl.report import land as shipped


def rings(name: str, least_area: float) -> list[np.ndarray]:
    shapes = [shapely.geometry.shape(s) for s in shapefile.Reader(Path(sys.argv[1], name)).shapes()]
    parts = shapely.get_parts(shapely.simplify(shapes, 0.015))
    outlines = shapely.get_exterior_ring(parts[shapely.area(parts) >= least_area])
    return [np.rint(shapely.get_coordinates(ring) * shipped.LAND_STEPS) for ring in outlines]


land, lakes = rings("ne_50m_land.shp", 0), rings("ne_50m_lakes.shp", 0.3)
sizes = [len(ring) for ring in land + lakes]
np.savez_compressed(
    Path(shipped.__file__).with_name("land.npz"),
    steps=np.diff(np.concatenate(land + lakes), axis=0, prepend=0).T.astype(np.int32).copy(),
    starts=np.cumsum(sizes) - sizes,
    is_lake=np.arange(len(sizes)) >= len(land),
)
