"""Export a gazetteer as GeoJSON, for a map."""

from typing import Any

import numpy as np
import shapely

from ..arrays import Floats
from ..lookup.gazetteer import Gazetteer, plain_number
from ..sphere import EARTH_RADIUS_KM, travel

RING_POINTS = 48


def to_geojson(gazetteer: Gazetteer) -> dict[str, Any]:
    """A GeoJSON FeatureCollection with a feature for each place: the outline of its circles.

    Outlines are cut at 180°, as RFC 7946 asks.
    """
    circles = gazetteer.circles
    bearings = np.linspace(0, 2 * np.pi, RING_POINTS + 1)
    lat, lon = travel(
        circles.lat[:, None], circles.lon[:, None], circles.radius_km[:, None], bearings
    )
    discs = shapely.polygons(np.stack([lon, lat], axis=-1))
    to_pole_km = np.radians(90 - np.abs(circles.lat)) * EARTH_RADIUS_KM
    awkward = (np.ptp(lon, axis=1) > 180) | (circles.radius_km > to_pole_km / 2)
    for i in np.flatnonzero(awkward):
        discs[i] = _large_disc(circles.lat[i], circles.lon[i], circles.radius_km[i])
    by_place = np.split(
        discs[np.argsort(circles.owner, kind="stable")], np.bincount(circles.owner).cumsum()[:-1]
    )
    outlines = shapely.orient_polygons([shapely.union_all(d, grid_size=1e-6) for d in by_place])
    features = []
    for place, outline in enumerate(outlines):
        population = (
            None if gazetteer.population is None else plain_number(gazetteer.population[place])
        )
        properties = {
            "label": gazetteer.labels[place],
            "name": gazetteer.names[place],
            "state": gazetteer.states[place] or None,
            "country": gazetteer.countries[place] or None,
            "population": population,
            "centre_lat": float(gazetteer.lat[place]),
            "centre_lon": float(gazetteer.lon[place]),
        }
        known = {key: value for key, value in properties.items() if value is not None}
        geometry = outline.__geo_interface__
        features.append({"type": "Feature", "properties": known, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


def _large_disc(lat: float, lon: float, radius_km: float) -> Any:
    """The polygon of a circle that may cover a pole or cross 180°.

    It is drawn from its half-width at each latitude.
    """
    phi, angle = np.radians(lat), radius_km / EARTH_RADIUS_KM
    south, north = max(phi - angle, -np.pi / 2), min(phi + angle, np.pi / 2)
    # Where a disc holds a pole, its rim turns back at these latitudes.
    turns = np.clip([-np.pi, -np.pi - phi + angle, np.pi - phi - angle, np.pi], south, north)
    steps = (1 - np.cos(np.linspace(0, np.pi, 4 * RING_POINTS))) / 2
    rows: Floats = np.unique(turns[:-1, None] + np.diff(turns)[:, None] * steps)
    cosine = (np.cos(angle) - np.sin(phi) * np.sin(rows)) / (np.cos(phi) * np.cos(rows))
    half, y = np.degrees(np.arccos(cosine.clip(-1, 1))), np.degrees(rows)
    ring = np.column_stack([np.r_[lon + half, (lon - half)[::-1]], np.r_[y, y[::-1]]])
    copies = [shapely.Polygon(ring + np.array([turn, 0])) for turn in (-360, 0, 360)]
    valid = shapely.make_valid(copies, method="structure", keep_collapsed=False)
    pieces = shapely.get_parts(shapely.intersection(valid, shapely.box(-180, -90, 180, 90)))
    return shapely.union_all(pieces[shapely.area(pieces) > 0])
