"""What every map has: a view, and the land in it. It needs no tiles."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from tweetetl_gazetteer.sphere import to_degrees, to_vectors

from ..arrays import Flags, Floats
from .land import shores
from .style import GREY


class View(NamedTuple):
    """The area that a map shows.

    Longitudes may run past 180, so that data on both sides of that line stays together.
    """

    south: float
    north: float
    west: float
    east: float

    @classmethod
    def around(cls, lat: Floats, lon: Floats, margin: float, least_degrees: float = 0.25) -> "View":
        middle = float(to_degrees(to_vectors(lat, lon).sum(1))[1])
        lon = (lon - middle + 180) % 360 + middle - 180
        squeeze = max(np.cos(np.radians((lat.min() + lat.max()) / 2)), 0.2)
        high, wide = np.maximum([np.ptp(lat), np.ptp(lon) * squeeze], least_degrees)
        high, wide = (
            max(a, share * b) * (0.5 + margin)
            for a, b, share in ((high, wide, 0.55), (wide, high, 0.9))
        )
        y, x = (lat.min() + lat.max()) / 2, (lon.min() + lon.max()) / 2
        wide = min(wide / squeeze, 180)
        return cls(max(y - high, -90), min(y + high, 90), x - wide, x + wide)

    @property
    def squeeze(self) -> float:
        return max(float(np.cos(np.radians((self.south + self.north) / 2))), 0.2)

    @property
    def shape(self) -> float:
        """Its height on the page, over its width."""
        return (self.north - self.south) / (self.east - self.west) / self.squeeze

    def wrap(self, lon: Floats) -> Floats:
        start = (self.west + self.east) / 2 - 180
        return (lon - start) % 360 + start

    def grid(
        self, lat: Floats, lon: Floats, weights: Floats | None, size: float
    ) -> tuple[Floats, Floats, Floats]:
        """Total the weights in cells `size` degrees wide, on a grid that starts at -180.

        Returns the cells' edges in longitude, their edges in latitude, and the totals.
        """
        north, east = (
            np.arange((a + 180) // size, (b + 180) / size + 1) * size - 180
            for a, b in (self[:2], self[2:])
        )
        return east, north, np.histogram2d(lat, self.wrap(lon), (north, east), weights=weights)[0]


def without_strays(lat: Floats, lon: Floats) -> Flags:
    """A mask of all points but a few far ones, such as Hawaii, which would shrink the rest."""
    usual = np.ones(len(lat), bool)
    for axis in (lat, View.around(lat, lon, 0).wrap(lon)):
        low, high = np.quantile(axis, [0.01, 0.99], method="nearest")
        usual &= (axis >= low - (high - low) / 3) & (axis <= high + (high - low) / 3)
    return usual


def draw_land(axes: Axes, view: View, land: str, sea: str, coast: str | None = GREY) -> None:
    """Fit the axes to the view, and paint it in these colours. A coast goes over what follows."""
    corner, far = (view.west, view.south), (view.east, view.north)
    near, colours = [], []
    for ring, is_lake in zip(*shores(), strict=True):
        for turned in (ring + np.array([turn, 0]) for turn in (-360, 0, 360)):
            if (turned.max(0) > corner).all() and (turned.min(0) < far).all():
                near.append(turned)
                colours.append(sea if is_lake else land)
    axes.add_collection(PolyCollection(near, facecolor=colours, edgecolor="none", rasterized=True))
    if coast:
        axes.add_collection(
            PolyCollection(
                near, facecolor="none", edgecolor=coast, linewidth=0.5, zorder=2, rasterized=True
            )
        )
    axes.set(
        xlim=view[2:], ylim=view[:2], aspect=1 / view.squeeze, facecolor=sea, xticks=[], yticks=[]
    )
    axes.spines[:].set_visible(False)
    axes.set_autoscale_on(False)
