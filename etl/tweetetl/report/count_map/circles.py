"""Draw cities as circles whose areas show their authors, and name the largest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...arrays import Floats
from ...stages.count import Cells
from ..basemap import View
from ..style import BLUE, GREY, INK, WIDTH, label
from .keys import BACKING, round_down
from .places import Places

_WIDEST, _NARROWEST, _TYPE_SIZE = 30, 2.5, 8  # In points.
_NAMED, _MOST_EMPTY = 8, 200
_WITHHELD: Any = {"marker": "x", "markersize": 2.5, "color": "#555555", "label": "withheld"}
_EMPTY: Any = {"marker": "s", "markersize": 2.5, "color": GREY, "mfc": "white", "label": "no posts"}


def draw(axes: Axes, view: View, places: Places, cells: Cells, colours: Any) -> list[Artist]:
    """`colours` has one for each place that is shown, or is None. Returns the legend's keys."""
    lon, lat, in_view = view.wrap(places.lon), places.lat, places.are_in(view)
    people = cells.people[places.cell[places.is_shown]]
    order, most = np.argsort(-people, kind="stable"), people.max(initial=1)
    shown = np.flatnonzero(places.is_shown)[order]
    widths = (_WIDEST * np.sqrt(people[order] / most)).clip(_NARROWEST)
    fill, edge = (BLUE, "white") if colours is None else (colours[order], INK)
    axes.scatter(
        lon[shown], lat[shown], widths**2, facecolor=fill, edgecolor=edge, lw=0.3, zorder=3
    )
    _name(axes, view, [places.names[at] for at in shown[:_NAMED]], lat[shown], lon[shown], widths)

    look: Any = {
        "marker": "o",
        "linestyle": "",
        "mew": 0,
        "color": BLUE if colours is None else GREY,
    }
    keys: list[Artist] = [
        Line2D(
            [], [], ms=_WIDEST * (size / most) ** 0.5, label=f"  {size:,.0f} {cells.unit}", **look
        )
        for size in sorted({round_down(max(most / share, cells.least)) for share in (2, 10)})
        if len(people)
    ]
    marks = [(_WITHHELD, places.is_withheld & in_view)]
    if (is_empty := (places.cell < 0) & in_view).sum() <= _MOST_EMPTY:
        marks.append((_EMPTY, is_empty))
    for mark, mask in marks:
        keys += axes.plot(lon[mask], lat[mask], linestyle="", mew=0.5, **mark)
    return keys


def _name(
    axes: Axes, view: View, names: Sequence[str], lat: Floats, lon: Floats, widths: Floats
) -> None:
    """Name the first circles, each on the side where it hides least. One with no room is not."""
    across = 72 * WIDTH  # In points, as is all that follows.
    scale = across / (view.east - view.west)
    centres = np.column_stack(
        [(lon - view.west) * scale, (lat - view.south) * scale / view.squeeze]
    )
    # What a label should not cover: the middle and half-size of each box, and the cost of doing so.
    middles, halves, costs = centres, np.column_stack([widths, widths]) / 2, widths**2
    for at, name in enumerate(label(one.partition(",")[0], 20) for one in names):
        half = _TYPE_SIZE * np.array([0.28 * len(name), 0.55])
        shifts = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]) * (half + widths[at] / 2 + 1)
        spots = centres[at] + shifts
        hidden = (np.abs(spots[:, None] - middles) < half + halves).all(2) @ costs
        is_inside = ((spots > half) & (spots + half < [across, across * view.shape])).all(1)
        best = int(np.where(is_inside, hidden, np.inf).argmin())
        if not is_inside[best] or hidden[best] > widths[at] ** 2 / 3:
            continue
        middles, halves = np.vstack([middles, spots[best]]), np.vstack([halves, half])
        costs = np.append(costs, _WIDEST**2)
        axes.annotate(
            name,
            (lon[at], lat[at]),
            tuple(shifts[best]),
            textcoords="offset points",
            ha="center",
            va="center",
            size=_TYPE_SIZE,
            bbox=BACKING,
            zorder=5,
            in_layout=False,
        )
