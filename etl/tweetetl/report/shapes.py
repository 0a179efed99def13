"""The shapes of the places that posts are counted in: cities' centres, areas and countries."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from tweetetl_gazetteer import Gazetteer, countries, load

from ..arrays import Ints
from ..errors import TweetetlError
from ..formats.writers.geometry import SHAPE
from ..options import Settings, pick
from ..options.pipeline import OwnAreas
from ..records import STRING
from ..stages.places import open_areas, open_gazetteer
from .land import shores


class Shapes(NamedTuple):
    """A shapely geometry for each of `keys`, which are cities, areas' codes or countries."""

    keys: Sequence[str]
    geometries: Any

    def find(self, keys: pa.ChunkedArray) -> Ints:
        """The position of each key's shape, or -1."""
        return pc.index_in(keys, pa.array(self.keys, STRING)).fill_null(-1).to_numpy()

    def wkb_of(self, keys: pa.ChunkedArray) -> pa.Array:
        found = self.find(keys)
        return pa.array(shapely.to_wkb(self.geometries), pa.large_binary()).take(
            pa.array(found, mask=found < 0)
        )


def shapes_of(by: str, counted: pa.ChunkedArray, history: Settings, given: Settings) -> Shapes:
    """The shapes for counts by "city", "area" or "country", among them those that were `counted`.

    They come from the options `given`, or else from what the manifest's `history` says of geocode.
    """
    if by == "country":
        shapes = Shapes(countries().names, countries_on_land(countries().names))
    else:
        shapes = _cities(counted, history, given) if by == "city" else _areas(history, given)
    if len(counted) and (shapes.find(counted) < 0).all():
        advice = {"city": "Give their --gazetteer.", "area": "Give their --areas."}
        raise TweetetlError(
            f"No {by} that was counted has a shape. They are like {counted[0].as_py()!r}, and the "
            f"shapes are like {shapes.keys[0]!r}. {advice.get(by, 'Run geocode, for its names.')}"
        )
    return shapes


def _areas(history: Settings, given: Settings) -> Shapes:
    if given.get("areas") is None:
        earlier = [step for step in history.values() if "areas" in step]
        if not earlier or not Path(earlier[-1]["areas"]).is_absolute():
            raise TweetetlError("The areas' shapes are needed. Name their file with --areas.")
        given = pick(earlier[-1], OwnAreas)
        if not Path(given["areas"]).exists():
            raise TweetetlError(f"{given['areas']} has gone. Name the areas' file with --areas.")
    areas = open_areas(given)
    assert areas
    return Shapes(areas.codes, areas.geometries)


def _cities(counted: pa.ChunkedArray, history: Settings, given: Settings) -> Shapes:
    """The gazetteer's cities and, if it lacks some that were counted, any of those in `world`."""
    named = given.get("gazetteer")
    if named is None:
        named = history.get("geocode", {}).get("gazetteer", "england")
    if isinstance(named, str) and named == "custom":
        raise TweetetlError("The cities' positions are needed. Give their --gazetteer.")
    own = _centres(open_gazetteer(named))
    if (lacking := own.find(counted) < 0).any():
        world = _centres(load("world"))
        found = world.find(counted.filter(lacking))
        keys, more = (
            [world.keys[at] for at in found if at >= 0],
            world.geometries[found[found >= 0]],
        )
        return Shapes([*own.keys, *keys], np.append(own.geometries, more))
    return own


def _centres(gazetteer: Gazetteer) -> Shapes:
    return Shapes(gazetteer.labels, shapely.points(gazetteer.lon, gazetteer.lat))


def countries_on_land(names: Sequence[str]) -> Any:
    """These countries' polygons, cut at the coast. A tiny island has none, and keeps its sea."""
    rings, is_lake = shores()
    land = [shapely.Polygon(ring) for ring, lake in zip(rings, is_lake, strict=True) if not lake]
    pieces = shapely.STRtree(shapely.make_valid(land, method="structure", keep_collapsed=False))
    borders = dict(zip(countries().names, countries().polygons(), strict=True))
    found = []
    for border in (borders[name] for name in names):
        parts = shapely.get_parts(
            shapely.intersection(pieces.geometries[pieces.query(border)], border)
        )
        dry = parts[shapely.area(parts) > 0]
        found.append(shapely.union_all(dry) if len(dry) else border)
    return np.array(found)


def invented_areas() -> pa.Table:
    """England divided among its cities, each taking the land that is nearest to it."""
    cities, (england,) = _centres(load("england")), countries_on_land(["England"])
    nearest = shapely.voronoi_polygons(
        shapely.multipoints(cities.geometries), extend_to=england, ordered=True
    )
    areas = shapely.intersection(shapely.get_parts(nearest), england, grid_size=1e-4)
    return pa.table(
        {
            "code": [f"{number + 1:03}" for number in range(len(areas))],
            "name": [f"Around {city}" for city in cities.keys],
            SHAPE: pa.array(shapely.to_wkb(areas)),
        }
    )
