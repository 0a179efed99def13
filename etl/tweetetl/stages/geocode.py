"""Label each row with its country and city, and drop those that have none."""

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
from ..records import STRING, Batch
from .base import Step
from .places import open_gazetteer, open_region
from .position import faults, has_level, points, tally_swaps
from .shared_points import SharedPoints


@dataclass(frozen=True)
class Geocode:
    gazetteer: Gazetteer
    region: Region | None
    settings: dict[str, Any]
    name = "geocode"
    needs = ("lat",)

    @cached_property
    def _names(self) -> tuple[pa.Array, pa.Array]:
        return pa.array(countries().names, STRING), pa.array(self.gazetteer.labels, STRING)

    def _in_a_city(self, lat: Floats, lon: Floats) -> Flags:
        return self.gazetteer.lookup(lat, lon).index >= 0

    def __call__(self, batch: Batch) -> Batch:
        lat, lon = points(batch.rows)
        country = countries().locate(lat, lon)
        match = self.gazetteer.lookup(lat, lon, nearest_km=self.settings["nearest"])
        city, distance = match.index, match.distance_km
        reasons = faults(batch.rows, self.settings["points_only"])
        if self.region:
            inside = self.region.contains(lat, lon, located=country)
            batch = tally_swaps(batch, inside, self.region.contains)
            reasons["outside_region"] = ~inside
        else:
            batch = tally_swaps(batch, city >= 0, self._in_a_city)
        reasons["no_city"] = city < 0
        unlabelled = np.logical_or.reduce(list(reasons.values()))
        if not self.settings["keep_all"]:
            batch = batch.drop(**reasons)
            kept = np.flatnonzero(~unlabelled)
            country, city, distance = country[kept], city[kept], distance[kept]
            unlabelled = unlabelled[kept]
        country_names, city_names = self._names
        return batch.assign(
            country=_as_sure_as_known(
                country_names.take(pa.array(country, mask=country < 0)), batch
            ),
            city=city_names.take(pa.array(city, mask=unlabelled)),
            distance_km=pa.array(distance, pa.float64(), mask=unlabelled),
        )


def _as_sure_as_known(country: pa.Array, batch: Batch) -> pa.Array:
    """The countries, but for a row that `locate` knew only to be in the UK, none of its nations."""
    if not (is_vague := has_level(batch.rows, "country")).any():
        return country
    in_the_uk = tweetetl_gazetteer.load_region("UK").contains(*points(batch.rows))
    return pc.if_else(is_vague & in_the_uk, "United Kingdom", country)


def geocode_steps(settings: Settings) -> list[Step]:
    """The steps of `geocode`, from the values of its options."""
    named, nearest = open_gazetteer(settings["gazetteer"]), float(settings["nearest"])
    region = open_region(settings["region"] or named.default_region or "any")
    places = tweetetl_gazetteer.covering(named, region) if settings["region"] and region else named
    recorded = pick(settings, Geocoding, KeepAll) | {"nearest": nearest}
    recorded["gazetteer"] = _recorded_name(settings["gazetteer"])
    recorded["region"] = region.name if region else "any"
    if places is not named:
        recorded["gazetteer" if places is load("world") else "gazetteer_beyond_england"] = "world"
    surveys = [SharedPoints(settings["keep_all"])] if settings["points_only"] else []
    return [Geocode(places, region, recorded), *surveys]


def _recorded_name(gazetteer: GazetteerLike) -> str:
    """A file that is called `england` must not pass for the shipped gazetteer."""
    if isinstance(gazetteer, os.PathLike) and os.fspath(gazetteer).lower() in SHIPPED:
        return f"./{gazetteer}"
    return os.fspath(gazetteer) if isinstance(gazetteer, str | os.PathLike) else "custom"
