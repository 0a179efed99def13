"""Find what is wrong, or looks wrong, in a gazetteer table."""

from collections.abc import Iterator

import numpy as np

from ..lookup.borders import countries
from ..lookup.gazetteer import Gazetteer, load, to_columns
from ..lookup.neighbours import close_pairs
from ..lookup.table import Columns, Finding, Table
from ..names import fold
from ..sphere import arc_km, to_vectors

HUGE_RADIUS_KM = 200
NAMESAKE_KM = 30


def check(source: Columns | Gazetteer) -> list[Finding]:
    """List the problems in a table's columns, or in a gazetteer.

    If any errors stop the table from loading, only those are listed. Otherwise the warnings come
    first, then the notes.
    """
    columns = to_columns(source) if isinstance(source, Gazetteer) else source
    table = Table(columns)
    if table.errors:
        return table.errors
    if not isinstance(source, Gazetteer):
        source = Gazetteer.from_columns({**table.texts, **table.numbers})
    findings = [
        *_swapped_coordinates(table),
        *_suspect_rows(table),
        *_overlaps(source),
        *_namesakes(source),
    ]
    return sorted(findings, key=lambda finding: finding.severity != "warning")


def _swapped_coordinates(table: Table) -> Iterator[Finding]:
    """Warn where lat and lon look swapped, in the whole table or in single rows.

    The signs are that swapping them moves rows to `world`'s places of the same names, or from the
    sea onto land.
    """
    lat, lon = table.numbers["lat"], table.numbers["lon"]
    if (np.abs(lon) > 90).any():
        return
    world, known = load("world"), dict[str, list[int]]()
    for place, name in enumerate(world.names):
        known.setdefault(fold(name), []).append(place)
    pairs = [
        (row, place)
        for row, name in enumerate(table.text("name"))
        for place in known.get(fold(name), ())
    ]
    rows, places = np.array(pairs, np.intp).reshape(-1, 2).T
    near, near_if_swapped = (
        set(rows[arc_km(y[rows], x[rows], world.lat[places], world.lon[places]) < NAMESAKE_KM])
        for y, x in ((lat, lon), (lon, lat))
    )
    # The borders of Antarctica hold land, but no towns.
    inhabited = np.array([code != "AQ" for code in countries().codes] + [False])
    on_land, on_land_if_swapped = (
        inhabited[countries().locate(y, x)].mean() for y, x in ((lat, lon), (lon, lat))
    )
    if len(near_if_swapped) > len(near):
        reason = "the other way round, the rows match known places of their names"
    elif not near and on_land_if_swapped - on_land >= 0.5:
        reason = "the other way round, most rows move from the sea into a country"
    else:
        for row in sorted(near_if_swapped - near):
            message = f"lat and lon of {table.text('name')[row]} look swapped"
            yield Finding("warning", "swapped_row", message, int(row) + 1)
        return
    yield Finding("warning", "swapped_columns", f"lat and lon look swapped: {reason}")


def _suspect_rows(table: Table) -> Iterator[Finding]:
    seen: dict[tuple[object, ...], int] = {}
    numbers = (table.numbers[column].tolist() for column in ("lat", "lon", "radius_km"))
    for row, values in enumerate(zip(table.text("name"), *numbers, strict=True), 1):
        name, lat, lon, radius = values
        if lat == lon == 0:
            message = f"{name} is at (0, 0), which usually stands for unknown"
            yield Finding("warning", "null_island", message, row)
        if radius > HUGE_RADIUS_KM:
            message = f"{name} has a radius of {radius:,g} km: is that in metres?"
            yield Finding("warning", "huge_radius", message, row)
        if (first := seen.setdefault(values, row)) != row:
            yield Finding("warning", "duplicate", f"{name} repeats row {first}", row)


def _overlaps(gazetteer: Gazetteer) -> Iterator[Finding]:
    """Note each pair of places that overlap, and warn of any that wins none of its centres."""
    circles, labels = gazetteer.circles, gazetteer.labels
    depths: dict[tuple[int, int], float] = {}
    for i, j, gaps in close_pairs(to_vectors(circles.lat, circles.lon), circles.radius_km, 0):
        rivals = np.flatnonzero((circles.owner[i] != circles.owner[j]) & (gaps < 0))
        for a, b, gap in zip(
            *(x.tolist() for x in (i[rivals], j[rivals], gaps[rivals])), strict=True
        ):
            pair = int(circles.owner[a]), int(circles.owner[b])
            depths[pair] = max(depths.get(pair, 0), -gap)
    wins = np.zeros(len(gazetteer), bool)
    own_centre = gazetteer.lookup(circles.lat, circles.lon).index == circles.owner
    wins[circles.owner[own_centre]] = True
    for place in np.flatnonzero(~wins):
        message = f"{labels[place]} has the same centre as another place, which wins there"
        yield Finding("warning", "hidden", message)
    for (a, b), depth in sorted(depths.items(), key=lambda item: (-item[1], item[0])):
        yield Finding("note", "overlap", f"{labels[a]} and {labels[b]} overlap by {depth:.2f} km")


def _namesakes(gazetteer: Gazetteer) -> Iterator[Finding]:
    labels: dict[str, list[str]] = {}
    for name, label in zip(gazetteer.names, gazetteer.labels, strict=True):
        labels.setdefault(name, []).append(label)
    for name, each in labels.items():
        if len(each) > 1:
            message = f"{len(each)} places are called {name}: {'; '.join(each)}"
            yield Finding("note", "shared_name", message)
