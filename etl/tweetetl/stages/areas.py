"""Put rows in a user's own areas, unless their positions are too vague for those areas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import load

from ..arrays import Flags, Floats, Ints, Keys, flags, floats
from ..records import AREA_COLUMNS, STRING, Batch
from .base import Survey
from .position import has_level, is_inferred, on_earth, points
from .quotas import author_keys
from .shared_points import drop_or_unlabel, is_at, points_and_authors, shared_positions

if TYPE_CHECKING:
    from tweetetl_gazetteer import Areas

# An area is too small for a position if it is under this share of a disc of the position's radius.
_LEAST_SHARE = 0.25
_LEAST_TOWN_KM, _REGION_KM = 5.0, 75.0
_AT_A_TOWN_KM = 3.0


@dataclass(frozen=True)
class AreaFinder:
    areas: "Areas"

    @cached_property
    def _labels(self) -> dict[str, pa.Array]:
        lists = (self.areas.codes, self.areas.names)
        return {name: pa.array(own, STRING) for name, own in zip(AREA_COLUMNS, lists, strict=True)}

    def find(self, rows: pa.RecordBatch) -> tuple[Ints, dict[str, Flags]]:
        """Each row's area, or -1; and for each reason to give a row none, a mask of the rows."""
        area = self.areas.locate(*points(rows))
        is_vague = self.is_too_small(area, uncertainty_km(rows))
        return area, {"no_area": area < 0, "too_coarse_for_area": is_vague}

    def is_too_small(self, area: Ints, radius_km: Floats) -> Flags:
        return (area >= 0) & (self.areas.km2.take(area) < _LEAST_SHARE * np.pi * radius_km**2)

    def columns(self, area: Ints, unlabelled: Flags) -> dict[str, pa.Array]:
        """`area_code` and `area` for the areas that `find` gave."""
        numbers = pa.array(area, mask=unlabelled)
        return {name: labels.take(numbers) for name, labels in self._labels.items()}


def uncertainty_km(rows: pa.RecordBatch) -> Floats:
    """The radius of the place that each row's position stands for. An exact point's is 0."""
    lat, lon = points(rows)
    radius = np.zeros(len(rows))
    is_centre = flags(pc.not_equal(rows["geo_source"], "point")) & on_earth(lat, lon)
    if not is_centre.any():
        return radius
    is_town = is_centre & is_inferred(rows)
    is_place = is_centre & ~is_town
    if "place_radius_km" in rows.schema.names:
        boxes = floats(rows["place_radius_km"])
        radius, is_place = np.nan_to_num(boxes) * is_place, is_place & np.isnan(boxes)
    for chosen, radius_km in ((is_town, _town_radius_km), (is_place, _place_radius_km)):
        if chosen.any():
            radius[chosen] = radius_km(lat[chosen], lon[chosen])
    if (wide := has_level(rows, "region", "country") & on_earth(lat, lon)).any():
        from tweetetl_gazetteer.resolving.atlas import COUNTRY, REGION
        from tweetetl_gazetteer.resolving.extents import extent_km

        level = np.where(has_level(rows, "country"), COUNTRY, REGION)
        radius[wide] = extent_km(lat[wide], lon[wide], level[wide])
    return radius


def _town_radius_km(lat: Floats, lon: Floats) -> Floats:
    """The radius of the town at each point, going by its population."""
    world = load("world")
    radii = np.full(len(world) + 1, _LEAST_TOWN_KM)  # The spare last entry is for no town.
    np.maximum.at(radii, world.circles.owner, world.circles.radius_km)
    return radii[world.lookup(lat, lon).index]


def _place_radius_km(lat: Floats, lon: Floats) -> Floats:
    """For the centres of unknown places. One that is at no town or village is a region's."""
    radius = _town_radius_km(lat, lon)
    if len(rural := np.flatnonzero(load("world").lookup(lat, lon).index < 0)):
        from tweetetl_gazetteer.resolving.extents import km_to_a_town

        radius[rural[km_to_a_town(lat[rural], lon[rural]) > _AT_A_TOWN_KM]] = _REGION_KM
    return radius


@dataclass(frozen=True)
class PlaceCentres(Survey):
    """Takes a point that many authors share for a place's centre, and out of too small an area."""

    finder: AreaFinder
    keep_all: bool

    def evidence(self, rows: pa.RecordBatch) -> Keys | None:
        has_authors = rows["user"].null_count < len(rows)
        return points_and_authors(rows) if has_authors else None

    def verdict(self, evidence: Sequence[Keys]) -> Callable[[Batch], Batch]:
        lat, lon = shared_positions(evidence)
        if not len(lat):
            return Batch.drop
        area = self.finder.areas.locate(lat, lon)
        is_vague = self.finder.is_too_small(area, _place_radius_km(lat, lon))
        return partial(_refuse, lat[is_vague], lon[is_vague], self.keep_all)


def _refuse(lat: Floats, lon: Floats, keep_all: bool, batch: Batch) -> Batch:
    # A place's row has been judged by its own box. A batch with no authors is never asked, so rows
    # with none are spared in every batch.
    is_point = flags(pc.equal(batch.rows["geo_source"], "point"))
    shared = is_at(batch.rows, lat, lon) & is_point & (author_keys(batch.rows) != 0)
    return drop_or_unlabel(batch, "too_coarse_for_area", shared, AREA_COLUMNS if keep_all else ())
