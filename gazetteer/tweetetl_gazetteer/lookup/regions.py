"""Regions to keep points in: countries by name or code, or the polygons of a GeoJSON file."""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Bools, Ints
from ..errors import GazetteerError
from ..names import fold
from ..sphere import as_points, on_earth
from .borders import countries

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# A prepared geometry builds its index on first use, and GEOS does not guard that from threads.
_geos_lock = threading.Lock()


class Region(ABC):
    """A named area that can tell which points are inside it. Get one from `load_region`."""

    name: str

    @abstractmethod
    def contains(self, lat: ArrayLike, lon: ArrayLike, located: Ints | None = None) -> Bools:
        """Whether each point is inside.

        If you already have `countries().locate(lat, lon)`, pass it as `located` to save a lookup.
        """

    def __repr__(self) -> str:
        return f"<Region {self.name}>"


class _NamedRegion(Region):
    def __init__(self, name: str, members: list[int]) -> None:
        self.name = name
        # The spare last entry answers for -1.
        self._is_member = np.zeros(len(countries().names) + 1, bool)
        self._is_member[members] = True

    def contains(self, lat: ArrayLike, lon: ArrayLike, located: Ints | None = None) -> Bools:
        lat, lon = as_points(lat, lon)
        if located is None:
            located = countries().locate(lat, lon)
        try:
            inside: Bools = self._is_member.take(located).reshape(lat.shape)
        except (IndexError, TypeError, ValueError):
            raise GazetteerError(
                "`located` must be countries().locate of the same points"
            ) from None
        return inside


class _PolygonRegion(Region):
    def __init__(self, name: str, polygons: list[Any]) -> None:
        import shapely

        self.name = name
        self._tree = shapely.STRtree(shapely.get_parts(polygons))

    def contains(self, lat: ArrayLike, lon: ArrayLike, located: Ints | None = None) -> Bools:
        import shapely

        lat, lon = as_points(lat, lon)
        valid = np.flatnonzero(on_earth(lat, lon))
        boxed, polygon = self._tree.query(shapely.points(lon[valid], lat[valid]))
        point, polygons = valid[boxed], self._tree.geometries[polygon]
        inside = np.zeros(len(lat), bool)
        with _geos_lock:
            shapely.prepare(polygons)
            inside[point[shapely.intersects_xy(polygons, lon[point], lat[point])]] = True
        return inside


def load_region(source: str | os.PathLike[str]) -> Region:
    """A country or a nation of the UK, by name or ISO code in any case, or a GeoJSON file."""
    if not isinstance(source, str | os.PathLike):
        raise GazetteerError(f"a region is a name, a code or a path, not {source!r}")
    regions, path = countries().regions, Path(source)
    if isinstance(source, str) and path.name == source and fold(source) in regions:
        return _NamedRegion(*regions[fold(source)])
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110
        from ..geojson import read_polygons

        return _PolygonRegion(path.name, [polygon for _, polygon in read_polygons(path)])

    from difflib import get_close_matches

    close = get_close_matches(fold(str(source)), regions, n=1, cutoff=0.8)
    hint = f" Did you mean {regions[close[0]][0]}?" if close else ""
    raise GazetteerError(
        f"no region {str(source)!r}: use a country's name or ISO code, England, Scotland, Wales, "
        f"Northern Ireland, or a GeoJSON file.{hint}"
    )
