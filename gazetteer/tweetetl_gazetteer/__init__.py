"""Offline lookup of cities, areas and countries, by point or by name: arrays in, arrays out."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import GazetteerError
from .lookup.borders import Countries, countries
from .lookup.gazetteer import SHIPPED, Gazetteer, Match, load, to_columns
from .sphere import haversine_km

__all__ = [
    "LEVELS",
    "MAX_CIRCLES",
    "SHIPPED",
    "Answers",
    "Areas",
    "Countries",
    "Finding",
    "FitReport",
    "Gazetteer",
    "GazetteerError",
    "Geocoder",
    "Match",
    "PlaceFit",
    "Region",
    "build_from_columns",
    "build_from_geojson",
    "check",
    "countries",
    "covering",
    "haversine_km",
    "load",
    "load_areas",
    "load_region",
    "resolve",
    "to_columns",
    "to_geojson",
]

# Imported on first use, so that a lookup waits for nothing it does not need, such as shapely.
_MODULES = {
    "building.build": ("build_from_columns", "build_from_geojson"),
    "building.checks": ("check",),
    "building.circle_fitting": ("MAX_CIRCLES",),
    "building.export": ("to_geojson",),
    "building.fit_report": ("FitReport", "PlaceFit"),
    "lookup.areas": ("Areas", "load_areas"),
    "lookup.coverage": ("covering",),
    "lookup.geocoder": ("Geocoder",),
    "lookup.regions": ("Region", "load_region"),
    "lookup.table": ("Finding",),
    "resolving.atlas": ("LEVELS",),
    "resolving.answers": ("Answers",),
    "resolving.resolver": ("resolve",),
}

if TYPE_CHECKING:
    from .building.build import build_from_columns, build_from_geojson
    from .building.checks import check
    from .building.circle_fitting import MAX_CIRCLES
    from .building.export import to_geojson
    from .building.fit_report import FitReport, PlaceFit
    from .lookup.areas import Areas, load_areas
    from .lookup.coverage import covering
    from .lookup.geocoder import Geocoder
    from .lookup.regions import Region, load_region
    from .lookup.table import Finding
    from .resolving.answers import Answers
    from .resolving.atlas import LEVELS
    from .resolving.resolver import resolve
else:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
