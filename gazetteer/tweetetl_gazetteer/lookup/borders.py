"""Find the country at a point. The United Kingdom counts as its four nations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import data_files
from ..arrays import Floats, Ints, spread
from ..sphere import answer_valid, as_points
from .raster import Raster

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Vertices are whole numbers of 0.00001 degree, about a metre.
VERTEX_SCALE = 100_000


class Outlines(NamedTuple):
    """The countries' polygons, for testing whether a point is inside by casting a ray east.

    Edges are grouped by country and by band, a degree of latitude, so a ray is tested against only
    a few. Shapely would give the same answers, but importing it takes longer than a whole lookup.
    """

    y: Ints
    x: Ints
    # Edge n runs from vertex n to vertex n + 1.
    edges: Ints
    # Country c's band b has number first_band[c] + b, and band_starts[number] is its first edge.
    first_band: Ints
    band_starts: Ints

    def decide(self, lat: Floats, lon: Floats, point: Ints, country: Ints) -> Ints:
        """The country that holds each point, or -1.

        `point` and `country` are the pairs to test, as indexes, sorted by point.
        """
        lat, lon = lat.take(point), lon.take(point)
        # Move points off the poles and off 180°, into the polygons that end there.
        lat, lon = lat.clip(-90 + 1e-9, 90 - 1e-9), lon.clip(-180 + 1e-9, 180 - 1e-9)
        band = self.first_band.take(country) + (lat + 90).astype(np.intp)
        starts = self.band_starts.take(band)
        pair, position = spread(starts, self.band_starts.take(band + 1) - starts)
        edge = self.edges.take(position).astype(np.intp)
        y = lat.take(pair) * VERTEX_SCALE
        spanning = np.flatnonzero((self.y.take(edge) > y) != (self.y.take(edge + 1) > y))
        pair, edge, y = pair.take(spanning), edge.take(spanning), y.take(spanning)
        y0, x0 = self.y.take(edge), self.x.take(edge)
        x = x0 + (y - y0) * (self.x.take(edge + 1) - x0) / (self.y.take(edge + 1) - y0)
        crossings = np.bincount(pair[x > lon.take(pair) * VERTEX_SCALE], minlength=len(point))
        inside = np.flatnonzero(crossings & 1)
        found = np.full(point[-1] + 1, -1)
        np.maximum.at(found, point.take(inside), country.take(inside))
        return found


class Countries:
    """`names` and ISO 3166-1 `codes`, one for each country. Get it from `countries()`."""

    def __init__(self, document: dict[str, Any], arrays: dict[str, Any]) -> None:
        self.names: tuple[str, ...] = tuple(document["names"])
        self.codes: tuple[str, ...] = tuple(document["codes"])
        # Folded name or code -> the region's own name, and the countries in it.
        self.regions: dict[str, tuple[str, list[int]]] = document["regions"]
        # Folded postal code -> folded name, for the states of the US.
        self.state_codes: dict[str, str] = document["state_codes"]
        self._outlines = Outlines(**data_files.select_prefix(arrays, "outline_"))
        self._raster = Raster(**data_files.select_prefix(arrays, "raster_"))

    def locate(self, lat: ArrayLike, lon: ArrayLike) -> Ints:
        """Each point's position in `names`, or -1 on the high seas and for impossible points."""
        return answer_valid(self._find, *as_points(lat, lon))

    def polygons(self) -> Any:
        """Each country as a shapely geometry, which reaches out to sea as its borders do."""
        import shapely

        y, x, edges, *_ = self._outlines
        starts = np.union1d(edges, np.flatnonzero(y[1:] == y[:-1]))  # Level edges are not listed.
        vertices = np.column_stack([x, y]) / VERTEX_SCALE
        lines = shapely.linestrings(np.stack([vertices[starts], vertices[starts + 1]], 1))
        faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(faces)).T
        country = self.locate(lat, lon)
        return np.array([shapely.union_all(faces[country == at]) for at in range(len(self.names))])

    def _find(self, lat: Floats, lon: Floats) -> Ints:
        return self._raster.find(lat, lon, self._outlines.decide)


def countries() -> Countries:
    """The shipped borders, read once and shared by all callers."""
    return data_files.read_once("countries", Countries)
