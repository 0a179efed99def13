"""Maps of counts for a paper: shaded areas, or circles for cities, with a legend and a scale."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.figure import Figure

from ...stages.count import Cells
from ...wording import counted
from ..basemap import View, draw_land, without_strays
from ..shapes import Shapes
from ..style import WIDTH, label
from . import circles, polygons
from .keys import classes, draw_legend, draw_scale_bar
from .places import Places

_WORLD = View(-58, 84, -180, 180)


def draw(cells: Cells, shapes: Shapes, by: str, inferred_share: float = 0) -> Figure:
    """A map of the cells' authors or, if they have terms, a panel for each term's share."""
    places = Places.of(cells, shapes)
    view = _view(places, by)
    note = _note(cells, int((places.is_shown & places.are_in(view)).sum()), inferred_share)
    terms: Sequence[str | None] = list(cells.users) or [None]
    across, down = min(len(terms), 2), (len(terms) + 1) // 2
    figure = Figure((WIDTH * across, (WIDTH * view.shape + 1.3) * down), layout="constrained")
    for panel, term in zip(
        figure.subfigures(down, across, squeeze=False).flat, terms, strict=False
    ):
        axes = panel.add_subplot()
        draw_land(axes, view, "#F0EEE9", "white", coast=None)
        values = cells.users[term] / cells.people.clip(1) if term else cells.people
        colours, keys = classes(values[places.cell[places.is_shown]], is_share=bool(term))
        if by != "city":
            draw_legend(panel, keys, polygons.draw(axes, view, places, colours))
        elif term:
            draw_legend(panel, keys, circles.draw(axes, view, places, cells, colours))
        else:
            draw_legend(panel, circles.draw(axes, view, places, cells, None))
        draw_scale_bar(axes, view)
        what = f"Share of {cells.unit} using “{label(term, 24)}”" if term else cells.unit.title()
        axes.set_title(f"{what}, by {by}", size=11)
        axes.set_xlabel(textwrap.fill(note, 85), size=7.5, color="#444444")
    return figure


def _view(places: Places, by: str) -> View:
    """Around the places with counts, and the user's other areas if they do not dwarf those."""
    masks = (places.is_shown, places.is_withheld, places.cell < 0)
    chosen = np.flatnonzero(next(mask for mask in masks if mask.any()))
    usual = chosen[without_strays(places.lat[chosen], places.lon[chosen])]
    if by == "city":
        view = View.around(places.lat[usual], places.lon[usual], 0.12, least_degrees=1)
    else:
        view, whole = _around(places.geometries[usual]), _around(places.geometries)
        view = whole if whole.east - whole.west < 3 * (view.east - view.west) else view
    return _WORLD if view.east - view.west > 200 else view


def _around(geometries: Any) -> View:
    west, south, east, north = shapely.bounds(shapely.get_parts(geometries)).T
    return View.around(np.append(south, north), np.append(west, east), 0.03, least_degrees=0.02)


def _note(cells: Cells, drawn: int, inferred_share: float) -> str:
    """The conditions that must go wherever the map does."""
    note = f"Places with under {cells.threshold} are withheld."
    if not cells.has_authors:
        note += " Authors are unknown, so one account can make a hot spot."
    if inferred_share:
        note += f" {max(inferred_share, 0.01):.0%} of the positions are inferred."
    if absent := int(cells.is_shown.sum()) - drawn:
        note += f" Not on the map: {counted(absent, 'place')}."
    return note
