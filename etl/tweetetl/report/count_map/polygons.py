"""Shade areas or countries: in colour if shown, hatched if withheld, and white if empty."""

from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patches import Patch
from matplotlib.path import Path

from ...arrays import Ints
from ..basemap import View
from ..style import GREY
from .places import Places

_WITHHELD_FILL = (0.83, 0.83, 0.83, 1)
_HATCHED: Any = {"edgecolor": "#666666", "hatch": "//////"}
_MOST_OUTLINED = 5000  # More are too fine for outlines, and too many for a vector file.


def draw(axes: Axes, view: View, places: Places, colours: Any) -> list[Artist]:
    """`colours` has one for each place that is shown. Returns the legend's keys for the others."""
    fills, is_withheld = np.ones((len(places.cell), 4)), places.is_withheld
    fills[places.is_shown], fills[is_withheld] = colours, _WITHHELD_FILL
    paths, place = _paths(places.geometries, view)
    many = len(paths) > _MOST_OUTLINED
    look: Any = {"linewidth": 0 if many else 0.25, "rasterized": many, "antialiased": not many}
    axes.add_collection(PathCollection(paths, facecolor=fills[place], edgecolor=GREY, **look))
    if hatched := [path for path, at in zip(paths, place, strict=True) if is_withheld[at]]:
        together = Path.make_compound_path(*hatched)
        axes.add_collection(PathCollection([together], facecolor="none", **_HATCHED, **look))
    return [
        Patch(label="withheld", facecolor=_WITHHELD_FILL, linewidth=0.4, **_HATCHED),
        Patch(label="no posts", facecolor="white", edgecolor=GREY, linewidth=0.4),
    ]


def _paths(geometries: Any, view: View) -> tuple[list[Path], Ints]:
    """A path for each polygon in view, largest first; and the geometry that each is a part of."""
    parts, owner = shapely.get_parts(geometries, return_index=True)
    west, south, east, north = shapely.bounds(parts).T
    turn = view.wrap((west + east) / 2) - (west + east) / 2
    across = (east + turn > view.west) & (west + turn < view.east)
    seen = np.flatnonzero(across & (north > view.south) & (south < view.north))
    seen = seen[np.argsort(-shapely.area(parts[seen]), kind="stable")]
    plain = shapely.simplify(parts[seen], (view.east - view.west) / 4000)
    rings, part = shapely.get_rings(shapely.orient_polygons(plain), return_index=True)
    vertices, ring = shapely.get_coordinates(rings, return_index=True)
    vertices[:, 0] += turn[seen][part[ring]]
    codes = np.where(np.diff(ring, prepend=-1) > 0, Path.MOVETO, Path.LINETO)
    bounds = np.searchsorted(part[ring], np.arange(len(seen) + 1))
    return [Path(vertices[a:b], codes[a:b]) for a, b in pairwise(bounds)], owner[seen]
