"""The report, section by section."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from tweetetl_gazetteer import Region

from ..formats.columnar import OUTSIDE
from ..models.holdout import AUTHOR_KEY, column
from ..models.summary import beside_baseline
from ..stages.density import Density
from . import charts, facts, maps, methods
from .page import Page

_CHARTED, _LISTED, _WORDS = 15, 30, 8


def _map(
    page: Page, rows: pa.Table, cities: list[facts.City], outside: str, region: Region | None
) -> None:
    lat, lon = column(rows, "lat"), column(rows, "lon")
    placed = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    if placed.any():
        page.text("Where the tweets are", "h2")
        centres = {
            c.name: (c.lat, c.lon) for c in cities[:200] if c.lat is not None and c.lon is not None
        }
        figure = maps.density(lat[placed], lon[placed], Density.parse(outside), region, centres)
        page.figure(
            "map",
            figure,
            "Darker cells hold more tweets, on a log scale. A region's outline reaches out "
            "to sea. Distant strays are off the map.",
        )


def _cities(
    page: Page, cities: list[facts.City], words: Mapping[str, list[str]], has_authors: bool
) -> None:
    page.text("Cities", "h2")
    top, listed = cities[:_CHARTED], cities[:_LISTED]
    figure = charts.cities([c.name for c in top], [c.train for c in top], [c.test for c in top])
    page.figure("cities", figure, f"The {len(top)} largest of {len(cities):,} cities.")

    def cell(tweets: int, authors: int) -> str:
        return f"{tweets:,} ({authors:,})" if has_authors else f"{tweets:,}"

    header = ["City", *(f"{side} tweets{' (authors)' * has_authors}" for side in ("Train", "Test"))]
    page.table(
        header,
        ([c.name, cell(c.train, c.train_authors), cell(c.test, c.test_authors)] for c in listed),
    )
    if rest := cities[_LISTED:]:
        page.note(
            f"{len(rest):,} smaller cities hold {sum(c.train + c.test for c in rest):,} more "
            "tweets."
        )
    page.text("Words that mark each city", "h2")
    rule = (
        "two authors in the city used it"
        if has_authors
        else f"{facts.ANONYMOUS_USES} tweets in the city and one elsewhere used it"
    )
    page.note(f"Ranked by log-odds on the training set. A word is shown only if {rule}.")
    page.table(
        ["City", "Words"],
        ([c.name, ", ".join(words[c.name])] for c in listed if c.name in words),
        numbers=False,
    )


def _model(page: Page, scores: Mapping[str, Any]) -> None:
    page.text("The model", "h2")
    header, *rows = beside_baseline(scores)
    page.table(header, rows)
    if scores["shared_authors"] or scores["shared_texts"]:
        shared = f"{scores['shared_authors']:,} authors and {scores['shared_texts']:,} texts"
        page.checks(
            [
                (
                    False,
                    f"The model was trained on {shared} of this test set, which inflates its "
                    "scores.",
                )
            ]
        )
    if scores["target"] == "city":
        low, high = scores["accuracy_interval"]
        page.note(f"The 95% interval of the accuracy is {low:.1%} to {high:.1%}.")
        page.figure(
            "confusion",
            charts.confusion(scores),
            "Where each city's test tweets were placed, in per cent.",
        )
        page.figure(
            "coverage",
            charts.coverage(scores),
            "Accuracy rises as the model declines the tweets that it is unsure of.",
        )
    else:
        page.note(f"The 80% radius held {scores['radius_coverage']:.1%} of the test tweets.")
    if "median_km" in scores:
        page.figure(
            "errors",
            charts.errors(scores),
            "The distance from each prediction to the tweet's true position.",
        )


def build(
    sides: tuple[pa.Table, pa.Table],
    sample: pa.Table,
    handles: pa.Array,
    manifest: Mapping[str, Any],
    region: Region | None,
    scores: Mapping[str, Any] | None,
) -> Page:
    """`sample` is training rows with their texts, and `handles` must not be shown as words."""
    page, cities, rows = Page(), facts.cities_of(*sides), pa.concat_tables(sides)
    has_authors = bool(column(rows, AUTHOR_KEY).any())
    page.text("Tweets at a glance", "h1")
    where = f", in {len(cities):,} cities" if cities else ""
    page.text(
        f"{len(rows):,} tweets were kept of {manifest['rows_read']:,} read{where}: "
        f"{len(sides[0]):,} to train on and {len(sides[1]):,} to test on."
    )
    page.text("Checks", "h2")
    page.checks(facts.checks(*sides, cities, manifest))
    page.text("Where the rows went", "h2")
    page.figure(
        "rows", charts.flow(manifest), "Every row read was kept, or dropped for one reason."
    )
    _map(page, rows, cities, manifest[OUTSIDE], region)
    if cities:
        _cities(page, cities, facts.safe_words(sample, handles, _WORDS), has_authors)
    if scores:
        _model(page, scores)
    page.text("Methods", "h2")
    page.text(methods.paragraph(manifest, has_authors))
    page.note(
        "This page holds no handle, whole tweet or exact position. Coastlines: Natural Earth."
    )
    return page
