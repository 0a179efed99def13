"""Offline lookup from coordinates to cities and countries: arrays in, arrays out."""

from .borders import Countries, countries
from .errors import GazetteerError
from .gazetteer import SHIPPED, Gazetteer, Match, load
from .regions import Region, load_region
from .sphere import haversine_km

__all__ = [
    "SHIPPED",
    "Countries",
    "Gazetteer",
    "GazetteerError",
    "Match",
    "Region",
    "countries",
    "haversine_km",
    "load",
    "load_region",
]
