"""Join counted cells to their shapes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...arrays import Flags, Floats, Ints
from ...stages.count import Cells
from ..basemap import View
from ..shapes import Shapes


class Places(NamedTuple):
    """For each shape: its name, its geometry, a point in it, and its cell or -1 for no posts."""

    names: Sequence[str]
    geometries: Any
    lat: Floats
    lon: Floats
    cell: Ints
    is_shown: Flags

    @classmethod
    def of(cls, cells: Cells, shapes: Shapes) -> "Places":
        cell, found = np.full(len(shapes.keys), -1), shapes.find(cells.keys.column(0))
        cell[found[found >= 0]] = np.flatnonzero(found >= 0)
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes.geometries)).T
        return cls(*shapes, lat, lon, cell, np.append(cells.is_shown, False)[cell])

    @property
    def is_withheld(self) -> Flags:
        return (self.cell >= 0) & ~self.is_shown

    def are_in(self, view: View) -> Flags:
        lat, lon = self.lat, view.wrap(self.lon)
        return (view.south < lat) & (lat < view.north) & (view.west < lon) & (lon < view.east)
