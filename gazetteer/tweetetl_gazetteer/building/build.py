"""Make a gazetteer from polygons, or from a table of areas or populations."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..errors import GazetteerError
from ..lookup.gazetteer import Gazetteer
from ..lookup.grouping import group_nearby
from ..lookup.table import Columns, Table
from ..reading.polygons import Polygons, read_polygons
from ..sphere import HALF_WAY_ROUND_KM, arc_km
from .circle_fitting import MAX_CIRCLES, fit_discs
from .fit_report import FitReport, measure
from .projection import Plane
from .radii import radius_from_area, radius_from_population

CELLS_PER_CIRCLE = 200
MIN_CELLS = 10_000
MAX_GRID_CELLS = 1_000_000
# A circle is worth adding if it gains this share of the area divided by `max_circles`.
MIN_GAIN = 0.05
# Covering a neighbour's land counts twice: against this place's precision and that one's recall.
NEIGHBOUR_COST = 2.0


class _Area(NamedTuple):
    properties: dict[str, Any]
    geometry: Any


def build_from_geojson(
    source: Polygons, *, name_property: str | None = None, max_circles: int = MAX_CIRCLES
) -> tuple[Gazetteer, FitReport]:
    """Fit up to `max_circles` circles to each place in a GeoJSON file or mapping.

    Returns the gazetteer, and a report of how well it matches the polygons. Names come from
    `name_property`, by default `name`. A feature with a `parent` property is part of the place of
    that name. `state`, `country` and `population` are carried over.
    """
    if not isinstance(max_circles, int) or max_circles < 1:
        raise GazetteerError(f"a place needs 1 circle or more, not {max_circles!r}")
    areas = _merge_features(read_polygons(source), name_property)
    geometries = np.array([area.geometry for area in areas])
    shapely.prepare(geometries)
    tree = shapely.STRtree(geometries)
    columns: dict[str, list[Any]] = defaultdict(list)
    for area in areas:
        circles = _fit_circles(area.geometry, tree, max_circles)
        for column, values in circles.items():
            columns[column] += values.tolist()
        for column, value in area.properties.items():
            columns[column] += [value] * len(circles["lat"])
    gazetteer = Gazetteer.from_columns(columns)
    return gazetteer, measure(gazetteer, list(geometries))


def build_from_columns(columns: Columns) -> tuple[Gazetteer, FitReport]:
    """Make a gazetteer with a circle for each row of name, lat and lon, and report its fit.

    A row's radius is its radius_km, or else comes from its area_km2, or else from its population.
    """
    table = Table(columns, required=("name", "lat", "lon")).valid()
    if not table.numbers.keys() & {"radius_km", "area_km2", "population"}:
        raise GazetteerError("radii come from an area_km2 or population column: add one")
    radius = table.number("radius_km")
    for derived in (
        radius_from_area(table.number("area_km2")),
        radius_from_population(table.number("population")),
    ):
        radius = np.where(np.isnan(radius), derived, radius)
    table.reject(~(radius > 0), "missing_value", "needs an area_km2 or a population above 0")
    gazetteer = Gazetteer.from_columns(
        {**table.valid().texts, **table.numbers, "radius_km": radius}
    )
    return gazetteer, measure(gazetteer, None)


def _merge_features(
    features: list[tuple[dict[str, Any], Any]], name_property: str | None
) -> list[_Area]:
    """One area for each place: nearby features with the same name, state and country merge."""
    offered = list(dict.fromkeys(key for properties, _ in features for key in properties))
    key = name_property or next((key for key in offered if key.lower() == "name"), "name")
    if key not in offered:
        raise GazetteerError(
            f"the features have no property {key!r}: "
            f"choose the name property from {', '.join(offered) or 'one that you add'}"
        )
    names = {str(properties.get(key)) for properties, _ in features}
    rows = defaultdict(list)
    for properties, geometry in features:
        lower = {name.lower(): value for name, value in properties.items()}
        parent = lower.get("parent")
        lon, lat = shapely.get_coordinates(geometry.representative_point()).T
        edge_lon, edge_lat = shapely.get_coordinates(geometry).T
        row = {
            "name": parent if parent and str(parent) in names else properties.get(key),
            "lat": lat[0],
            "lon": lon[0],
            "radius_km": np.clip(arc_km(lat, lon, edge_lat, edge_lon).max(), 0.001, 20_000),
            **{column: lower.get(column) for column in ("state", "country", "population")},
        }
        for column, value in row.items():
            rows[column].append(value)
    table = Table(rows).valid()
    keys = list(zip(*map(table.text, ("name", "state", "country")), strict=True))
    group = group_nearby(keys, *map(table.number, ("lat", "lon", "radius_km")))
    areas = []
    for number in range(group.max() + 1):
        members = np.flatnonzero(group == number)
        shared: dict[str, Any] = dict(
            zip(("name", "state", "country"), keys[members[0]], strict=True)
        )
        shared["population"] = np.fmax.reduce(table.number("population")[members])
        areas.append(_Area(shared, shapely.union_all([features[i][1] for i in members])))
    return areas


def _fit_circles(geometry: Any, neighbours: Any, max_circles: int) -> dict[str, Floats]:
    """The circles for one place's polygon, as columns of a gazetteer table.

    `neighbours` is an STRtree of every place's polygon, whose land the circles try to avoid.
    """
    # An edge is straight in degrees, and so curved on the plane.
    detailed = shapely.segmentize(geometry, 0.25)
    plane = Plane.around(detailed)
    flat = plane.project(detailed)
    west, south, east, north = flat.bounds
    margin = 0.3 * np.sqrt(flat.area)
    width, height = east - west + 2 * margin, north - south + 2 * margin
    cells = max(CELLS_PER_CIRCLE * max_circles, MIN_CELLS)
    step = np.sqrt(max(flat.area / cells, width * height / MAX_GRID_CELLS))
    x, y = np.meshgrid(
        west - margin + np.arange(0, width + step, step),
        south - margin + np.arange(0, height + step, step),
    )
    lat, lon = plane.to_degrees(x, y)
    inside = shapely.contains_xy(geometry, lon, lat)
    cost = np.ones(inside.shape)
    box = shapely.box(lon.min(), lat.min(), lon.max(), lat.max())
    for other in neighbours.geometries[neighbours.query(box)]:
        if other is not geometry:
            cost[shapely.contains_xy(other, lon, lat)] = NEIGHBOUR_COST

    if inside.any():
        discs = fit_discs(inside, cost, max_circles, MIN_GAIN * inside.sum() / max_circles) * step
        circles = plane.to_circles(discs[:, 0] + x[0, 0], discs[:, 1] + y[0, 0], discs[:, 2])
    else:
        point_lon, point_lat = shapely.get_coordinates(geometry.representative_point()).T
        circles = point_lat, point_lon, np.sqrt([flat.area / np.pi])
    centre = plane.to_degrees(*shapely.get_coordinates(flat.centroid).repeat(len(circles[0]), 0).T)
    return {
        "lat": circles[0].round(5),
        "lon": circles[1].round(5),
        "radius_km": circles[2].round(3).clip(0.001, np.floor(HALF_WAY_ROUND_KM)),
        "centre_lat": centre[0].round(5),
        "centre_lon": centre[1].round(5),
    }
