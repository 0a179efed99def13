"""What a map is read by: its classes of colour, its legend and its scale bar."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch

from tweetetl_gazetteer.sphere import KM_PER_DEGREE

from ..basemap import View
from ..style import GREY, INK

_CLASSES = 5
# Behind a label. A halo would turn an SVG's text into outlines, which cannot be edited.
BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.6, "pad": 0.5}


def classes(values: Any, is_share: bool) -> tuple[Any, list[Artist]]:
    """A colour for each value, and the legend's keys. Classes hold about as many values each."""
    if not len(values):
        return np.empty((0, 4)), []
    low, high = values.min(), values.max()
    cuts = np.quantile(values, np.arange(1, _CLASSES) / _CLASSES, method="higher")
    starts = [
        low,
        *sorted({cut for cut in map(_two_digits, cuts[cuts > low]) if low < cut <= high}),
    ]
    if len(starts) == 1 and high > low:  # Most values are the least, as with a rare word.
        starts.append(values[values > low].min())
    # It darkens all the way, so it stays in order in grey, and with any colour vision.
    shades = np.linspace(0.1, 0.95, len(starts)) if starts[1:] or not high else [0.55]
    palette = colormaps["YlGnBu"](shades)
    if is_share:
        ends = [*pairwise(f"{_two_digits(100 * share):g}" for share in (*starts, high))]
    else:
        ends = [(f"{a:,.0f}", f"{b - 1:,.0f}") for a, b in pairwise([*starts, high + 1])]
    names = [(a if a == b else f"{a}–{b}") + "%" * is_share for a, b in ends]
    keys: list[Artist] = [
        Patch(facecolor=colour, edgecolor=GREY, linewidth=0.4, label=name)
        for colour, name in zip(palette, names, strict=True)
    ]
    return palette[np.searchsorted(starts, values, "right") - 1], keys


def _two_digits(number: float) -> float:
    return float(f"{number:.2g}")


def round_down(number: float) -> float:
    """The greatest of 1, 2, 5, 10, 20... that is not above it."""
    power = 10 ** np.floor(np.log10(number))
    return float(max(step * power for step in (1, 2, 5) if step * power <= number * (1 + 1e-9)))


def draw_legend(panel: SubFigure, *rows: Sequence[Artist]) -> None:
    """Put rows of keys under the map."""
    columns = list(zip_longest(*filter(None, rows), fillvalue=Patch(visible=False, label=" ")))
    panel.legend(
        handles=[key for column in columns for key in column],
        ncols=len(columns),
        loc="outside lower center",
        fontsize=8,
        columnspacing=1,
        handletextpad=0.5,
        labelspacing=1.1,
        borderpad=0.9,
    )


def draw_scale_bar(axes: Axes, view: View) -> None:
    """It is true at the map's middle latitude, which a tall map's label gives."""
    middle = (view.south + view.north) / 2
    across_km = (view.east - view.west) * KM_PER_DEGREE * np.cos(np.radians(middle))
    km = round_down(across_km / 4)
    where = f" at {abs(middle):.0f}°{'NS'[int(middle < 0)]}" * int(view.north - view.south > 15)
    look: Any = {"color": INK, "transform": axes.transAxes, "zorder": 6}
    axes.plot([0.97 - km / across_km, 0.97], [0.025, 0.025], marker="|", linewidth=1, **look)
    axes.text(0.965, 0.045, f"{km:,g} km{where}", ha="right", size=8, bbox=BACKING, **look)
