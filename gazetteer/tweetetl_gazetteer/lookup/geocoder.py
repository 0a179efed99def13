"""A stand-in for geopy's Nominatim that answers offline, down to the level of towns."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from geopy.location import Location
from geopy.point import Point

from ..arrays import Floats
from ..errors import GazetteerError
from ..names import fold
from ..resolving.atlas import TOWN, atlas
from ..resolving.resolver import Resolver, point_in
from ..sphere import EARTH_RADIUS_KM
from .borders import countries
from .gazetteer import Gazetteer, load

_SAME_PLACE_DEGREES = 0.1


class _Entry(NamedTuple):
    """What a search by name can return: a place in the gazetteer, or one of its districts.

    Where the gazetteer lacks it, `place` is -1 and `in_atlas` is the name resolver's number.
    For a point that the query spelt out, both are -1.
    """

    place: int
    district: str
    lat: float
    lon: float
    in_atlas: int = -1


class Geocoder:
    """Find a city by name or by coordinates, with the methods of geopy's Nominatim.

    `gazetteer` is a Gazetteer, a shipped name or a path. `reverse` gives a point outside every
    place the nearest one within `nearest_km`. Nominatim's own arguments, such as `user_agent` and
    `timeout`, are accepted and ignored.
    """

    def __init__(
        self,
        gazetteer: Gazetteer | str | os.PathLike[str] = "world",
        *,
        nearest_km: float = 50.0,
        **_: Any,
    ) -> None:
        self.gazetteer = gazetteer if isinstance(gazetteer, Gazetteer) else load(gazetteer)
        self.nearest_km = nearest_km

    def __enter__(self) -> "Geocoder":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def reverse(self, query: Any, *, exactly_one: bool = True, **_: Any) -> Any:
        """The Location of the place at a Point, a (lat, lon) pair or "lat, lon"; or None."""
        try:
            lat, lon = _coordinates(query)
        except (TypeError, ValueError) as error:
            raise GazetteerError(f"{query!r} is not a latitude and longitude: {error}") from None
        match = self.gazetteer.lookup(lat, lon, self.nearest_km)
        if (place := int(match.index[0])) < 0:
            return None
        # The country is the point's own, even if the nearest place is over the border.
        location = self._location(self._whole_place(place), lat, lon)
        location.raw["distance_km"] = float(match.distance_km[0])
        return location if exactly_one else [location]

    def geocode(
        self,
        query: str | Mapping[str, str],
        *,
        exactly_one: bool = True,
        limit: int | None = None,
        country_codes: str | list[str] | None = None,
        viewbox: Sequence[Any] | None = None,
        bounded: bool = False,
        **_: Any,
    ) -> Any:
        """The Location for "Leeds" or "Portland, Maine, US", the likeliest first; or None.

        With `world`, the answer may also be a small town, a region or a country.
        Places in `viewbox`, which is two opposite corners, come first or, if `bounded`, alone.
        """
        if isinstance(query, Mapping):
            query = ",".join(str(query.get(key) or "") for key in ("city", "state", "country"))
        if not isinstance(query, str):  # Such as the NaN of an empty cell, which geopy takes too.
            return None
        codes = country_codes.split(",") if isinstance(country_codes, str) else country_codes
        entries = [
            entry
            for entry in self._search(query)
            if not codes or any(_is_in_country(entry, fold(code)) for code in codes)
        ]
        if viewbox:
            entries = _by_viewbox(entries, viewbox, bounded)
        found = [self._location(entry, entry.lat, entry.lon) for entry in entries[:limit]]
        return (found[0] if exactly_one else found) if found else None

    def _search(self, query: str) -> list[_Entry]:
        """`world` trusts the name resolver, but for its own labels such as "Newport, Wales".

        Any other gazetteer answers only with its own places, and first by its own names.
        """
        own = self._own_names(query)
        if not own and not math.isnan((point := point_in(query))[0]):
            return [_Entry(-1, "", *point)]
        is_label = own and "," in query and self.gazetteer.labels[own[0].place] == query
        if not is_label and self.gazetteer is load("world"):
            return list(dict.fromkeys([*map(self._entry, _meanings(query)), *own]))
        return own or [one for one in map(self._entry, _meanings(query)) if one.place >= 0]

    def _entry(self, place: int) -> _Entry:
        """The entry for a place in the atlas: the gazetteer's own, if it has one of that name."""
        world = atlas()
        lat, lon = float(world.lat[place]), float(world.lon[place])
        if world.level[place] == TOWN:
            for own in self._by_name.get(fold(world.name(place)), ()):
                if abs(own.lat - lat) + abs(own.lon - lon) < _SAME_PLACE_DEGREES:
                    return own
        return _Entry(-1, "", lat, lon, place)

    def _own_names(self, query: str) -> list[_Entry]:
        parts = query.split(",")
        # A name may itself hold commas, so the longest possible name is tried first.
        for cut in range(len(parts), 0, -1):
            areas = [area for area in map(fold, parts[cut:]) if area]
            named = self._by_name.get(fold(" ".join(parts[:cut])), [])
            if found := [e for e in named if all(self._is_in(e, area) for area in areas)]:
                return found
        return []

    @cached_property
    def _by_name(self) -> dict[str, list[_Entry]]:
        gazetteer, circles = self.gazetteer, self.gazetteer.circles
        size = np.zeros(len(gazetteer)) if gazetteer.population is None else gazetteer.population
        entries = defaultdict(list)
        for place in np.argsort(-size, kind="stable").tolist():
            name = gazetteer.names[place]
            for key in {*map(fold, {name, name.removesuffix(" City"), gazetteer.labels[place]})}:
                entries[key].append(self._whole_place(place))
        for i in np.argsort(-circles.radius_km, kind="stable").tolist():
            if district := gazetteer.districts[i]:
                lat, lon = float(circles.lat[i]), float(circles.lon[i])
                entries[fold(district)].append(_Entry(int(circles.owner[i]), district, lat, lon))
        entries.pop("", None)
        return dict(entries)

    def _whole_place(self, place: int) -> _Entry:
        return _Entry(place, "", float(self.gazetteer.lat[place]), float(self.gazetteer.lon[place]))

    def _is_in(self, entry: _Entry, area: str) -> bool:
        """Whether `area`, a folded name or code, is the entry's city, state or country."""
        gazetteer, place = self.gazetteer, entry.place
        state = fold(gazetteer.states[place])
        city = fold(gazetteer.names[place]) if entry.district else ""
        if area in (state, city, fold(gazetteer.countries[place])):
            return True
        if state and countries().state_codes.get(area) == state:
            return True
        return _is_in_country(entry, area)

    def _bounds(self, entry: _Entry) -> tuple[float, float, float, float]:
        """South, north, west and east of the circles of a place, or of one of its districts."""
        circles = self.gazetteer.circles
        own = np.flatnonzero(circles.owner == entry.place)
        if entry.district:
            own = own[[self.gazetteer.districts[circle] == entry.district for circle in own]]
        return _box(circles.lat[own], circles.lon[own], circles.radius_km[own])

    def _location(self, entry: _Entry, lat: float, lon: float) -> Any:
        """An entry as a geopy Location, whose address has the country at (lat, lon)."""
        if entry.place < 0 and entry.in_atlas < 0:
            town = self.reverse((lat, lon))
            return Location(
                town.address if town else f"{lat}, {lon}", (lat, lon), town.raw if town else {}
            )
        if entry.place < 0:
            return _atlas_location(entry.in_atlas, len(self.gazetteer) + entry.in_atlas)
        gazetteer, world = self.gazetteer, countries()
        state, country, code = gazetteer.states[entry.place], gazetteer.countries[entry.place], ""
        if (located := int(world.locate(lat, lon)[0])) >= 0:
            own, code = world.names[located], world.codes[located].lower()
            if located != world.locate(entry.lat, entry.lon)[0]:
                state = ""
            state, country = (own, "United Kingdom") if code == "gb" else (state, own)
        name = gazetteer.names[entry.place]
        parts = {"suburb": entry.district, "city": name, "state": state, "country": country}
        about = {
            "place_id": entry.place,
            "name": entry.district or name,
            "label": gazetteer.labels[entry.place],
        }
        return _as_location(parts, code, entry.lat, entry.lon, self._bounds(entry), about)


@lru_cache(maxsize=100_000)
def _meanings(query: str) -> tuple[int, ...]:
    return tuple(Resolver([query]).candidates().tolist())


def _is_in_country(entry: _Entry, country: str) -> bool:
    _, members = countries().regions.get(country, ("", []))
    return int(countries().locate(entry.lat, entry.lon)[0]) in members


def _box(lat: Floats, lon: Floats, radius_km: Floats) -> tuple[float, float, float, float]:
    """South, north, west and east of some circles."""
    high = np.degrees(radius_km / EARTH_RADIUS_KM)
    wide = high / np.cos(np.radians((np.abs(lat) + high).clip(max=90)))
    return (
        *(max((lat - high).min(), -90), min((lat + high).max(), 90)),
        *(max((lon - wide).min(), -180), min((lon + wide).max(), 180)),
    )


def _atlas_location(place: int, place_id: int) -> Any:
    """A place that only the name resolver knows. Its box is that of the towns in it."""
    world = atlas()
    state, country, level = world.state[place], world.country[place], world.level[place]
    parts = {
        "city" if level == TOWN else "county": world.name(place) * (place not in (state, country))
    }
    parts |= {"state": world.name(state) if state >= 0 else "", "country": world.name(country)}
    inside = np.array([place])
    if level != TOWN:
        towns = np.flatnonzero((world.country == country) & (world.level == TOWN))
        inside = np.append(towns[world.is_in(towns, np.full(len(towns), place))], place)
    box = _box(world.lat[inside], world.lon[inside], np.array(2.0))
    about = {"place_id": place_id, "name": world.name(place), "label": world.name(place)}
    code = world.country_codes[country].lower()
    return _as_location(parts, code, float(world.lat[place]), float(world.lon[place]), box, about)


def _as_location(
    parts: dict[str, str],
    code: str,
    lat: float,
    lon: float,
    box: Sequence[float],
    about: dict[str, Any],
) -> Any:
    """A geopy Location, from the parts of an address, its country's code, and more for `raw`."""
    display = ", ".join(filter(None, parts.values()))
    raw = about | {
        "display_name": display,
        "lat": str(lat),
        "lon": str(lon),
        "boundingbox": [f"{edge:.7f}" for edge in box],
        "address": {key: value for key, value in (parts | {"country_code": code}).items() if value},
    }
    return Location(display, (lat, lon), raw)


def _by_viewbox(entries: list[_Entry], viewbox: Sequence[Any], bounded: bool) -> list[_Entry]:
    try:
        (south, north), (west, east) = map(sorted, zip(*map(_coordinates, viewbox), strict=True))
    except (TypeError, ValueError):
        raise GazetteerError(f"a viewbox is two opposite corners, not {viewbox!r}") from None
    inside = [e for e in entries if south <= e.lat <= north and west <= e.lon <= east]
    return inside if bounded else inside + [entry for entry in entries if entry not in inside]


def _coordinates(query: Any) -> tuple[float, float]:
    # geopy reads a lone number, or None, as a point on the equator or the meridian.
    if not isinstance(query, str | Point):
        query = tuple(map(float, query))
        if len(query) not in (2, 3) or not math.isfinite(sum(query)) or abs(query[0]) > 90:
            raise ValueError("expected a latitude from -90 to 90, then a longitude")
    point = Point(query)
    return point.latitude, point.longitude
