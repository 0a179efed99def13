"""Turn a table's rows into places: which rows belong together, and what each place is called."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from ..arrays import Floats, Ints, numbered
from ..sphere import to_degrees, to_vectors
from .neighbours import connected_components
from .places import Circles, Places
from .table import Table

SAME_PLACE_KM = 10.0
# A place this many times as populous as any namesake keeps the bare name: London, not Ontario's.
BARE_NAME_RATIO = 3


def group_into_places(table: Table) -> tuple[Places, Circles]:
    """The places and the circles of a table that has no errors."""
    lat, lon, radius = (table.numbers[column] for column in ("lat", "lon", "radius_km"))
    owner = _place_of_each_row(table)
    first = np.unique(owner, return_index=True)[1]
    names, states, countries = (
        tuple(map(table.text(column).__getitem__, first.tolist()))
        for column in ("name", "state", "country")
    )
    centre_lat, centre_lon = _centres(table, owner, first)
    population = np.full(len(first), np.nan)
    np.fmax.at(population, owner, table.number("population"))
    labels = _unique_labels(names, states, countries, centre_lat, centre_lon, population)

    rank = np.argsort(sorted(range(len(labels)), key=labels.__getitem__))
    order = np.lexsort((lon, lat, -radius, rank[owner]))
    districts = tuple(map(table.text("district").__getitem__, order.tolist()))
    places = Places(labels, names, states, countries, districts, centre_lat, centre_lon, population)
    return places, Circles(lat[order], lon[order], radius[order], owner[order].astype(np.int32))


def group_nearby(keys: Sequence[Hashable], lat: Floats, lon: Floats, radius_km: Floats) -> Ints:
    """A group number for each circle, counted from 0 in order of first appearance.

    Circles share a group if they have the same key, and a chain of gaps of SAME_PLACE_KM or less
    joins them.
    """
    rows_by_key = defaultdict(list)
    for row, key in enumerate(keys):
        rows_by_key[key].append(row)
    vectors, group = to_vectors(lat, lon), np.arange(len(keys))
    for rows in (rows for rows in rows_by_key.values() if len(rows) > 1):
        first = connected_components(vectors[:, rows], radius_km[rows], SAME_PLACE_KM)
        group[rows] = np.array(rows)[first]
    return numbered(group.tolist())[1]


def _place_of_each_row(table: Table) -> Ints:
    keys = list(zip(table.text("name"), table.text("state"), table.text("country"), strict=True))
    centre_lat, centre_lon = table.number("centre_lat"), table.number("centre_lon")
    identity: list[Hashable] = list(zip(keys, centre_lat, centre_lon, strict=True))
    no_centre = np.flatnonzero(np.isnan(centre_lat))
    circles = (table.numbers[column][no_centre] for column in ("lat", "lon", "radius_km"))
    for row, group in zip(
        no_centre, group_nearby([keys[row] for row in no_centre], *circles), strict=True
    ):
        identity[row] = int(group)
    return numbered(identity)[1]


def _centres(table: Table, owner: Ints, first: Ints) -> tuple[Floats, Floats]:
    """Each place's centre: as the table gives it, or the mean of its circles, weighted by area.

    `owner` is each row's place, and `first` is each place's first row.
    """
    lat, lon = table.numbers["lat"], table.numbers["lon"]
    weighted = to_vectors(lat, lon) * table.numbers["radius_km"] ** 2
    mean_lat, mean_lon = to_degrees(np.stack([np.bincount(owner, axis) for axis in weighted]))
    single = np.bincount(owner) == 1

    def choose(given: Floats, own: Floats, mean: Floats) -> Floats:
        derived = np.where(single, own[first], mean.round(6))
        return np.where(np.isnan(given[first]), derived, given[first])

    return (
        choose(table.number("centre_lat"), lat, mean_lat),
        choose(table.number("centre_lon"), lon, mean_lon),
    )


def _unique_labels(
    names: Sequence[str],
    states: Sequence[str],
    countries: Sequence[str],
    lat: Floats,
    lon: Floats,
    population: Floats,
) -> tuple[str, ...]:
    """A label for each place: its name, with state, country or coordinates added until unique."""

    def longer_labels(place: int) -> list[str]:
        name, state, country = names[place], states[place], countries[place]
        short = ", ".join(filter(None, (name, state or country)))
        full = ", ".join(filter(None, (name, state, country)))
        y, x = float(lat[place]), float(lon[place])
        return [short, full, f"{short} ({y:.2f}, {x:.2f})", f"{full} ({y}, {x}) #{place + 1}"]

    namesakes = defaultdict(list)
    for place, name in enumerate(names):
        namesakes[name].append(place)
    longer: dict[int, list[str]] = {}
    for places in (places for places in namesakes.values() if len(places) > 1):
        *others, largest = sorted(places, key=lambda place: population[place])
        dominant = all(
            population[largest] > BARE_NAME_RATIO * population[place] for place in others
        )
        longer |= {place: longer_labels(place) for place in (others if dominant else places)}

    labels, clashing = list(names), list(longer)
    while clashing:
        for place in clashing:
            labels[place] = longer[place].pop(0) if longer[place] else labels[place] + "'"
        uses = Counter(labels)
        clashing = [place for place in longer if uses[labels[place]] > 1]
    return tuple(labels)
