"""The Areas class: official areas, or any others, from a user's own polygons."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from ..arrays import Floats, Ints
from ..reading.labels import codes_and_names
from ..reading.polygons import Polygons, name_of, read_polygons
from ..sphere import KM_PER_DEGREE, answer_valid, as_points
from .polygon_index import PolygonIndex

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Areas:
    """Polygons with codes. Get them from `load_areas`.

    `codes`, `names`, `geometries` and `km2` have one entry for each area, smallest first and then
    by code. A point in several areas, or on a border, goes to the first.
    """

    def __init__(self, codes: Sequence[str], names: Sequence[str], geometries: Any) -> None:
        km2 = _square_km(geometries).astype(np.float32)  # So that equal areas tie.
        order = np.lexsort((np.array(codes), km2))
        self.codes = tuple(codes[at] for at in order)
        self.names = tuple(names[at] for at in order)
        self.geometries, self.km2 = geometries[order], km2[order]
        self._index = PolygonIndex(self.geometries)

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"<Areas: {len(self):,}>"

    def locate(self, lat: ArrayLike, lon: ArrayLike) -> Ints:
        """Each point's position in `codes`, or -1 if it is in no area."""
        return answer_valid(self._index.find, *as_points(lat, lon))


def load_areas(
    source: Polygons,
    code_property: str | None = None,
    name_property: str | None = None,
    layer: str | None = None,
) -> Areas:
    """Read areas from a file of polygons, a GeoJSON document or a GeoDataFrame.

    Features with the same code are one area. The properties need naming only if they are unclear,
    and the `layer` only if a file has several.
    """
    properties, geometries = zip(*read_polygons(source, layer), strict=True)
    pieces, names = defaultdict(list), defaultdict(list)
    labels = codes_and_names(properties, code_property, name_property, name_of(source))
    for (code, name), geometry in zip(labels, geometries, strict=True):
        pieces[code].append(geometry)
        names[code].append(name)
    whole = [own[0] if len(own) == 1 else shapely.union_all(own) for own in pieces.values()]
    return Areas(list(pieces), [min(own) for own in names.values()], np.array(whole, object))


def _square_km(geometries: Any) -> Floats:
    """Each geometry's area, at the scale of its middle latitude."""
    _, south, _, north = np.radians(shapely.bounds(geometries).T)
    return shapely.area(geometries) * np.cos((south + north) / 2) * KM_PER_DEGREE**2
