"""Regions to keep points in: countries by name or code, or the polygons of a file."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Bools, Ints
from ..errors import GazetteerError
from ..names import fold
from ..sphere import answer_valid, as_points
from .borders import countries

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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
    def __init__(self, path: Path) -> None:
        from ..reading.polygons import read_polygons
        from .polygon_index import PolygonIndex

        self.name = path.name
        self._index = PolygonIndex([polygon for _, polygon in read_polygons(path)])

    def contains(self, lat: ArrayLike, lon: ArrayLike, located: Ints | None = None) -> Bools:
        return answer_valid(self._index.find, *as_points(lat, lon)) >= 0


def load_region(source: str | os.PathLike[str]) -> Region:
    """A country or a nation of the UK, by name or ISO code in any case, or a file of polygons."""
    if not isinstance(source, str | os.PathLike):
        raise GazetteerError(f"a region is a name, a code or a path, not {source!r}")
    regions, path = countries().regions, Path(source)
    if isinstance(source, str) and path.name == source and fold(source) in regions:
        return _NamedRegion(*regions[fold(source)])
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110
        return _PolygonRegion(path)

    from difflib import get_close_matches

    close = get_close_matches(fold(str(source)), regions, n=1, cutoff=0.8)
    hint = f" Did you mean {regions[close[0]][0]}?" if close else ""
    raise GazetteerError(
        f"no region {str(source)!r}: use a country's name or ISO code, England, Scotland, Wales, "
        f"Northern Ireland, or a GeoJSON file.{hint}"
    )
