"""Maps of points: where posts are densest, and where a model places one."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter

from tweetetl_gazetteer import Region, load
from tweetetl_gazetteer.sphere import travel

from ..arrays import Floats
from .basemap import View, draw_land, without_strays
from .groups import Layer, Points, layers
from .style import BLUE, INK, ORANGE, VERMILION, WIDTH, label, new_figure

_CELLS_ACROSS, _SMALLEST_CELL = 110, 0.0125  # About a kilometre: never an exact position.
_KEPT = LinearSegmentedColormap.from_list("kept", ["#7DB8DC", BLUE, "#00233B"])
_OUTSIDE = LinearSegmentedColormap.from_list("outside", ["#FBE9C2", ORANGE])


def _base(view: View, spare_height: float) -> tuple[Figure, Axes]:
    figure, axes = new_figure(WIDTH * view.shape + spare_height)
    draw_land(axes, view, "#FFFFFF", "#F1F4F6")
    return figure, axes


def _name_places(
    axes: Axes, view: View, places: Mapping[str, tuple[float, float]], most: int
) -> None:
    """Label up to `most` places, in order, skipping any that would overprint an earlier one."""
    taken: list[tuple[float, float]] = []
    for name, (lat, lon) in places.items():
        lon = float(view.wrap(np.array(lon)))
        x, y = (
            (lon - view.west) / (view.east - view.west),
            (lat - view.south) / (view.east - view.west) / view.squeeze,
        )
        inside = 0 < x < 1 and view.south < lat < view.north
        if (
            inside
            and len(taken) < most
            and all(abs(x - a) > 0.3 or abs(y - b) > 0.045 for a, b in taken)
        ):
            taken.append((x, y))
            axes.plot(lon, lat, "o", color=INK, markeredgecolor="white", markersize=4, zorder=4)
            side = -1 if x > 0.7 else 1
            halo = [withStroke(linewidth=2.5, foreground="white")]
            axes.annotate(
                label(name, 20),
                (lon, lat),
                (4 * side, 3),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                size=9,
                path_effects=halo,
                zorder=5,
                in_layout=False,
            )


def _shade(
    axes: Axes, view: View, cells: Sequence[Layer], colours: LinearSegmentedColormap
) -> None:
    """Colour the cells by posts per unit of area, with the finest cells on top."""
    densities = [layer.posts / layer.degrees**2 for layer in cells]
    least = min(values.min() for values in densities)
    scale = LogNorm(least, max(10 * least, *(values.max() for values in densities)))
    for layer, values in reversed(list(zip(cells, densities, strict=True))):
        east, north, grid = view.grid(layer.lat, layer.lon, values, layer.degrees)
        shown = np.ma.masked_equal(grid, 0)
        axes.pcolormesh(east, north, shown, cmap=colours, norm=scale, rasterized=True)


def _cell_size(view: View) -> float:
    doublings = round(np.log2((view.east - view.west) / _CELLS_ACROSS / _SMALLEST_CELL))
    return float(_SMALLEST_CELL * 2 ** max(doublings, 0))


def density(
    kept: Points,
    outside: Points,
    outside_degrees: float,
    region: Region | None,
    cities: Mapping[str, tuple[float, float]],
) -> tuple[Figure, float] | None:
    """Draw where posts are. Return the map and the share of kept posts on it, or None if empty."""
    usual = without_strays(kept.lat, kept.lon)
    view = View.around(kept.lat[usual].round(1), kept.lon[usual].round(1), 0.14)
    size = _cell_size(view)
    if not (cells := layers(kept, size)):
        return None
    figure, axes = _base(view, 0.45)
    keys: list[Patch | Line2D] = [Patch(color=BLUE, label="kept")]
    if others := layers(outside, max(size, outside_degrees)):
        _shade(axes, view, others, _OUTSIDE)
        keys.append(Patch(color=_OUTSIDE(0.6), label="in no city, or outside"))
    _shade(axes, view, cells, _KEPT)
    if region:
        north, east = np.meshgrid(
            np.linspace(*view[:2], 500), np.linspace(*view[2:], 500), indexing="ij"
        )
        inside = region.contains(north.ravel(), (east.ravel() + 180) % 360 - 180).reshape(
            north.shape
        )
        if inside.any() and not inside.all():
            axes.contour(
                east,
                north,
                gaussian_filter(inside.astype(float), 1),
                [0.5],
                colors=INK,
                linewidths=0.8,
                linestyles="--",
            )
            keys.append(
                Line2D(
                    [], [], color=INK, linewidth=0.8, linestyle="--", label=label(region.name, 14)
                )
            )
    # A city's dot is put in the middle of a cell, since one busy author could give theirs away.
    snapped = {
        name: ((y // size + 0.5) * size, (x // size + 0.5) * size)
        for name, (y, x) in cities.items()
    }
    _name_places(axes, view, snapped, 14)
    figure.legend(
        handles=keys, loc="outside lower center", ncols=3, columnspacing=1, handlelength=1.4
    )
    return figure, sum(layer.posts.sum() for layer in cells) / kept.posts.sum()


def confidence(
    lat: Floats,
    lon: Floats,
    chances: Floats,
    point: tuple[float, float],
    radius_km: float,
    title: str,
) -> Figure:
    """Draw a predicted point and radius, over cells at `lat` and `lon` shaded by `chances`."""
    y, x = np.array(point)[:, None]
    ring_lat, ring_lon = travel(y, x, np.array([radius_km]), np.linspace(0, 2 * np.pi, 181))
    likely = np.argsort(-chances)
    likely = likely[np.cumsum(chances[likely]) - chances[likely] < 0.85]
    view = View.around(np.append(ring_lat, lat[likely]), np.append(ring_lon, lon[likely]), 0.15)
    figure, axes = _base(view, 0.8)
    east, north, totals = view.grid(lat, lon, chances, (view.east - view.west) / 240)
    smooth = gaussian_filter(totals, (3 * view.squeeze, 3))
    if smooth.max() > 0:
        shown = np.ma.masked_less(smooth / smooth.max(), 0.003)
        mesh = axes.pcolormesh(
            east, north, shown, cmap="Blues", norm=LogNorm(0.001, 1), rasterized=True
        )
        bar = figure.colorbar(
            mesh, location="bottom", shrink=0.6, aspect=30, pad=0.02, ticks=[0.01, 0.1, 1]
        )
        bar.set_ticklabels(["100x less likely", "10x less", "likeliest"])
    world = load("world")
    assert world.population is not None
    nearby = np.flatnonzero(
        (world.lat > view.south)
        & (world.lat < view.north)
        & (view.wrap(world.lon) > view.west)
        & (view.wrap(world.lon) < view.east)
    )
    largest = nearby[np.argsort(world.population[nearby], kind="stable")[::-1][:200]]
    _name_places(
        axes,
        view,
        {world.labels[at].partition(",")[0]: (world.lat[at], world.lon[at]) for at in largest},
        9,
    )
    axes.plot(np.unwrap(view.wrap(ring_lon), period=360), ring_lat, color=VERMILION, zorder=6)
    axes.plot(view.wrap(x), y, "x", color=VERMILION, markersize=8, markeredgewidth=2, zorder=6)
    axes.set_title(f"“{label(title, 52)}”\n80% within {radius_km:,.1f} km of the cross", size=10.5)
    return figure
