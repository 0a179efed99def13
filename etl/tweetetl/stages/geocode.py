"""Label each row with its country and city, and drop those that have none."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tweetetl_gazetteer import Gazetteer, Region, countries

from ..arrays import Flags, Floats
from ..records import STRING, Batch
from .position import faults, points, tally_swaps


@dataclass(frozen=True)
class Geocode:
    gazetteer: Gazetteer
    region: Region | None
    nearest_km: float
    points_only: bool
    keep_all: bool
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
        match = self.gazetteer.lookup(lat, lon, nearest_km=self.nearest_km)
        city, distance = match.index, match.distance_km
        reasons = faults(batch.rows, self.points_only)
        if self.region:
            inside = self.region.contains(lat, lon, located=country)
            batch = tally_swaps(batch, inside, self.region.contains)
            reasons["outside_region"] = ~inside
        else:
            batch = tally_swaps(batch, city >= 0, self._in_a_city)
        reasons["no_city"] = city < 0
        unlabelled = np.logical_or.reduce(list(reasons.values()))
        if not self.keep_all:
            batch = batch.drop(**reasons)
            kept = np.flatnonzero(~unlabelled)
            country, city, distance = country[kept], city[kept], distance[kept]
            unlabelled = unlabelled[kept]
        country_names, city_names = self._names
        return batch.assign(
            country=country_names.take(pa.array(country, mask=country < 0)),
            city=city_names.take(pa.array(city, mask=unlabelled)),
            distance_km=pa.array(distance, pa.float64(), mask=unlabelled),
        )
