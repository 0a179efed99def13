"""The report's charts, each drawn from counts or scores."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from ..stages.count import Cells
from .style import BLUE, GREY, INK, ORANGE, label, new_figure

_CONFUSED_CITIES = 10


def flow(manifest: Mapping[str, Any]) -> Figure:
    dropped = {reason.replace("_", " "): count for reason, count in manifest["dropped"].items()}
    rows = {"read": manifest["rows_read"], **dropped, "kept": manifest["rows_kept"]}
    # Each reason takes its bite from what the ones above it left.
    starts = [0, *(manifest["rows_read"] - np.cumsum(list(dropped.values()))), 0]
    figure, axes = new_figure(0.5 + 0.32 * len(rows))
    names = [f"{name}  {count:,}" for name, count in rows.items()]
    axes.barh(names, list(rows.values()), left=starts, color=[GREY, *[ORANGE] * len(dropped), BLUE])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(manifest["rows_read"], 0))
    axes.set_xticks(np.linspace(0, manifest["rows_read"], 5))
    return figure


def cities(names: Sequence[str], train: Sequence[int], test: Sequence[int]) -> Figure:
    figure, axes = new_figure(1.1 + 0.26 * len(names))
    axes.barh(range(len(names)), train, color=BLUE, label="train")
    axes.barh(range(len(names)), test, left=train, color=ORANGE, label="test")
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set(xlabel="tweets", ylim=(len(names) - 0.4, -0.6))
    axes.locator_params("x", nbins=5, integer=True)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def timeline(cells: Cells, per: str) -> Figure:
    """Posts in each of the cells, which are days, weeks or months."""
    figure, axes = new_figure(2.8)
    starts, shown = cells.keys.column(0).to_numpy(), cells.is_shown
    days = {"day": 1, "week": 7, "month": 30}[per]
    axes.bar(starts[shown], cells.posts[shown], 0.9 * days, color=BLUE)
    ends = starts[shown][[0, -1]]
    if len(withheld := starts[~shown & (starts > ends[0]) & (starts < ends[1])]):
        axes.plot(withheld, [0] * len(withheld), "x", color=INK, label="withheld", clip_on=False)
        figure.legend(loc="outside upper right")
    axes.set_xlim(ends[0] - np.timedelta64(days, "D"), ends[1] + np.timedelta64(days, "D"))
    axes.xaxis.set_major_locator(dates := AutoDateLocator(minticks=2, maxticks=8))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_ylabel(f"tweets a {per}")
    return figure


def confusion(scores: Mapping[str, Any], nameable: Container[str]) -> Figure:
    """Only the cities in `nameable` have a row and a column of their own."""
    names = [name for name in scores["per_city"] if name in nameable][:_CONFUSED_CITIES]
    number = {name: at for at, name in enumerate(names)}
    involved = {cell[role] for cell in scores["confusion"] for role in ("actual", "predicted")}
    names += ["all others"] * bool(involved - set(names))
    counts = np.zeros((len(names), len(names)))
    for cell in scores["confusion"]:
        counts[number.get(cell["actual"], -1), number.get(cell["predicted"], -1)] += cell["rows"]
    shares = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    figure, axes = new_figure(5)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100, edgecolor="white")
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.5:
            colour = "white" if share > 55 else INK
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{share:.0f}",
                ha="center",
                va="center",
                color=colour,
                size=9,
            )
    ticks, short = np.arange(len(names)) + 0.5, [label(name, 15) for name in names]
    axes.set_xticks(ticks, short, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(ticks, short)
    axes.set(xlabel="predicted", ylabel="actual", ylim=(len(names), 0))
    return figure


def coverage(scores: Mapping[str, Any]) -> Figure:
    figure, axes = new_figure(3.2)
    answered, accuracy = (
        [step[key] for step in scores["coverage"]] for key in ("coverage", "accuracy")
    )
    axes.plot(answered, accuracy, "o-", color=BLUE, markersize=3, label="model", clip_on=False)
    axes.axhline(
        scores["majority_accuracy"], color=GREY, linestyle="--", label="commonest city, on all"
    )
    axes.set(
        xlim=(0, 1), ylim=(0, 1), xlabel="tweets answered, most confident first", ylabel="accuracy"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend()
    return figure


def errors(scores: Mapping[str, Any]) -> Figure:
    figure, axes = new_figure(3.2)
    lines = [("model", scores, BLUE, "-"), ("constant point", scores.get("constant"), GREY, "--")]
    for name, found, colour, dashes in lines:
        if found:
            km = np.maximum(found["error_percentiles_km"], 0.1)
            axes.plot(km, np.arange(101), dashes, color=colour, label=name)
    axes.set(xscale="log", ylim=(0, 100), xlabel="error in km", ylabel="tweets within it")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.xaxis.set_minor_formatter("")
    axes.yaxis.set_major_formatter(PercentFormatter())
    axes.legend(loc="upper left")
    return figure
