"""Project a polygon from the globe onto a plane, and circles from that plane back."""

from typing import Any

import numpy as np
import shapely

from ..arrays import Floats
from ..sphere import EARTH_RADIUS_KM, to_degrees, to_vectors

DIAMETER_KM = 2 * EARTH_RADIUS_KM


class Plane:
    """A stereographic projection in km, centred on (lat, lon). It keeps every circle a circle."""

    def __init__(self, lat: float, lon: float) -> None:
        # East, north and up at the origin.
        self._axes = to_vectors(np.array([0, lat + 90, lat]), np.array([lon + 90, lon, lon]))

    @classmethod
    def around(cls, geometry: Any) -> "Plane":
        """The plane centred on the mean of a shapely geometry's vertices."""
        lon, lat = shapely.get_coordinates(geometry).T
        middle = to_degrees(to_vectors(lat, lon).sum(axis=1))
        return cls(float(middle[0]), float(middle[1]))

    def project(self, geometry: Any) -> Any:
        """A shapely geometry in degrees, converted to km on the plane."""

        def forward(coordinates: Floats) -> Floats:
            east, north, up = self._axes.T @ to_vectors(coordinates[:, 1], coordinates[:, 0])
            scale = DIAMETER_KM / np.maximum(1 + up, 1e-12)
            return np.column_stack([east * scale, north * scale])

        return shapely.transform(geometry, forward)

    def to_degrees(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of points on the plane."""
        u, v = x / DIAMETER_KM, y / DIAMETER_KM
        return to_degrees(np.tensordot(self._axes, np.stack([2 * u, 2 * v, 1 - u * u - v * v]), 1))

    def to_circles(self, x: Floats, y: Floats, radius: Floats) -> tuple[Floats, Floats, Floats]:
        """Circles on the plane, converted to (lat, lon, radius_km) on the globe."""
        offset = np.maximum(np.hypot(x, y), 1e-12)
        near, far = (np.arctan((offset + side * radius) / DIAMETER_KM) for side in (-1, 1))
        stretch = np.tan((near + far) / 2) * DIAMETER_KM / offset
        return *self.to_degrees(x * stretch, y * stretch), (far - near) * EARTH_RADIUS_KM
