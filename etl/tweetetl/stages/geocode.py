"""Label each row with its country, its city and any area, and drop those that have none."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import tweetetl_gazetteer
from tweetetl_gazetteer import SHIPPED, Gazetteer, Region, countries, load

from ..arrays import Flags, Floats
from ..options import Settings, pick
from ..options.pipeline import Geocoding, KeepAll
from ..options.types import GazetteerLike
from ..records import AREA_COLUMNS, STRING, Batch
from .areas import AreaFinder, PlaceCentres
from .base import Step
from .places import open_areas, open_gazetteer, open_region, recorded_areas
from .position import faults, has_level, points, tally_swaps
from .shared_points import SharedPoints

_STRAYS = ("outside_region", "no_area", "no_city")


@dataclass(frozen=True)
class Geocode:
    """With a `finder`, a row needs an area, and need not have a city."""

    gazetteer: Gazetteer
    region: Region | None
    finder: AreaFinder | None
    settings: dict[str, Any]
    name = "geocode"
    needs = ("lat",)

    @cached_property
    def _names(self) -> tuple[pa.Array, pa.Array]:
        return pa.array(countries().names, STRING), pa.array(self.gazetteer.labels, STRING)

    def _fits(self, lat: Floats, lon: Floats) -> Flags:
        """Which points are where this stage expects them."""
        if self.region:
            return self.region.contains(lat, lon)
        if self.finder:
            return self.finder.areas.locate(lat, lon) >= 0
        return self.gazetteer.lookup(lat, lon).index >= 0

    def __call__(self, batch: Batch) -> Batch:
        lat, lon = points(batch.rows)
        country = countries().locate(lat, lon)
        match = self.gazetteer.lookup(lat, lon, nearest_km=self.settings["nearest"])
        reasons = faults(batch.rows, self.settings["points_only"])
        if self.region:
            reasons["outside_region"] = ~self.region.contains(lat, lon, located=country)
        cityless = _any(reasons) | (match.index < 0)
        if self.finder:
            area, refusals = self.finder.find(batch.rows)
            del reasons["location_too_coarse"]  # A region may well lie inside a larger area.
            reasons |= refusals
        else:
            reasons["no_city"] = match.index < 0
        stray = next(reasons[why] for why in _STRAYS if why in reasons)
        batch, unlabelled = tally_swaps(batch, ~stray, self._fits), _any(reasons)
        kept: Any = slice(None)
        if not self.settings["keep_all"]:
            batch, kept = batch.drop(**reasons), np.flatnonzero(~unlabelled)
        country, cityless = country[kept], cityless[kept]
        country_names, city_names = self._names
        return batch.assign(
            country=_as_sure_as_known(
                country_names.take(pa.array(country, mask=country < 0)), batch
            ),
            city=city_names.take(pa.array(match.index[kept], mask=cityless)),
            distance_km=pa.array(match.distance_km[kept], pa.float64(), mask=cityless),
            **(self.finder.columns(area[kept], unlabelled[kept]) if self.finder else {}),
        )


def _any(reasons: dict[str, Flags]) -> Flags:
    return np.logical_or.reduce(list(reasons.values()))


def _as_sure_as_known(country: pa.Array, batch: Batch) -> pa.Array:
    """The countries, but for a row that `locate` knew only to be in the UK, none of its nations."""
    if not (is_vague := has_level(batch.rows, "country")).any():
        return country
    in_the_uk = tweetetl_gazetteer.load_region("UK").contains(*points(batch.rows))
    return pc.if_else(is_vague & in_the_uk, "United Kingdom", country)


def geocode_steps(settings: Settings) -> list[Step]:
    """The steps of `geocode`, from the values of its options."""
    named, nearest = open_gazetteer(settings["gazetteer"]), float(settings["nearest"])
    areas, keep_all = open_areas(settings), settings["keep_all"]
    region = open_region(settings["region"] or (not areas and named.default_region) or "any")
    places = tweetetl_gazetteer.covering(named, region) if settings["region"] and region else named
    recorded = pick(settings, Geocoding, KeepAll) | {"nearest": nearest}
    recorded["gazetteer"] = _recorded_name(settings["gazetteer"])
    recorded["region"] = region.name if region else "any"
    if places is not named:
        recorded["gazetteer" if places is load("world") else "gazetteer_beyond_england"] = "world"
    finder = AreaFinder(areas) if areas else None
    steps: list[Step] = [Geocode(places, region, finder, recorded | recorded_areas(settings))]
    if settings["points_only"]:
        labels = ("city", "distance_km", *(AREA_COLUMNS if finder else ()))
        steps.append(SharedPoints(labels if keep_all else ()))
    elif finder:
        steps.append(PlaceCentres(finder, keep_all))
    return steps


def _recorded_name(gazetteer: GazetteerLike) -> str:
    """A file that is called `england` must not pass for the shipped gazetteer."""
    if isinstance(gazetteer, os.PathLike) and os.fspath(gazetteer).lower() in SHIPPED:
        return f"./{gazetteer}"
    return os.fspath(gazetteer) if isinstance(gazetteer, str | os.PathLike) else "custom"
