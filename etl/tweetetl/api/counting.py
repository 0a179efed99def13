"""Counts of posts and authors by place and time, and maps of them."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from ..errors import TweetetlError, TweetetlWarning
from ..formats.layouts.names import listing
from ..formats.provenance import readable
from ..formats.writers.files import GeoJsonWriter, GeoParquetWriter, as_batch
from ..formats.writers.geometry import SHAPE
from ..options import Settings, takes
from ..options.publishing import CountOptions
from ..options.types import Data
from ..runners.job import Job
from ..stages.count import AUTHOR, PLACE_COLUMNS, Cells, Count, add_up, cells_of
from ..stages.terms import checked_terms
from ..wording import counted
from .jobs import Result, as_callers_table, gather, open_job, settings_of, writer_for

_MOST_PANELS = 6
_PUBLIC = ("format_version", "rows_", "dropped", "cells", "posts_", "withheld_")


@takes(CountOptions)
def count(data: Data, **options: Unpack[CountOptions]) -> Result:
    """Count `posts` and distinct `authors` in each place, and in each day, week or month.

    With `term`, each cell has a row for each term, with the `share` of its authors who used it and
    a 95% interval. The counts of rows have `cells`, `cells_withheld` and `posts_withheld` too.
    """
    settings = settings_of(options, CountOptions)
    by = settings["by"] or ("city" if settings["areas"] is None else "area")
    how = Count(by, settings["per"], checked_terms(settings["term"] or ()))
    map_format = _map_format(settings["map"], how)
    spellings = {name: name.replace("_", "") for name in PLACE_COLUMNS[by] if by != "city"}
    with open_job(data, [how], settings, spellings) as job:
        require_places(job, by)
        output = settings["output"]
        writer = writer_for(job, output, settings["to"] or ("csv" if output == "-" else None))
        picture = job.staging.reserve(settings["map"]) if map_format else None

        tally = gather(job, partial(add_up, keys=how.keys), settings["scheduler"])
        cells = cells_of(tally, how.keys, settings["min_authors"], how.terms)
        notes = _notes(tally, cells)
        summary = readable(job.finish(*notes)) | _withholding(cells)
        table = cells.table(settings["list_withheld"])

        carries_shapes = isinstance(writer, GeoJsonWriter | GeoParquetWriter)
        if picture or carries_shapes:
            place = PLACE_COLUMNS[by]
            totals = cells
            if how.per:
                totals = cells_of(add_up([tally], place), place, cells.least, how.terms)
            shapes = _shapes(by, totals, summary["settings"], settings)
        if picture:
            from ..report import count_map, style

            inferred = job.ledger.total("inferred") / max(job.ledger.kept, 1)
            with style.styled():
                figure = count_map.draw(totals, shapes, by, inferred)
                picture.write_bytes(style.encode(figure, map_format, style.PRINT_DPI))

        # Counts are for sharing, so they do not take the manifest, with its paths and points.
        if writer is None:
            public = {key: value for key, value in summary.items() if key.startswith(_PUBLIC)}
            return as_callers_table(data, table, public | {"warnings": notes})
        if carries_shapes:
            table = table.append_column(SHAPE, shapes.wkb_of(table.column(0)))
        writer.write(as_batch(table))
        writer.finish(None)
        return summary


def require_places(job: Job, by: str) -> None:
    """Raises unless each input has the columns that name a city, an area or a country."""
    for one in job.inputs:
        for name in PLACE_COLUMNS[by]:
            if name not in one.mapping.roles and name not in one.mapping.extras:
                raise TweetetlError(
                    f"{one.source.name} has no {name} column. Add it first, with geocode"
                    f"{' --areas FILE' * (by == 'area')}. {listing(one.table.columns)}"
                )


def _map_format(path: Any, how: Count) -> str:
    """The map's extension, or "" if there is to be no map."""
    if path is None:
        return ""
    if (kind := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise TweetetlError(f"Cannot tell what to draw as {path}. End it in .png, .svg or .pdf.")
    if len(how.terms) > _MOST_PANELS:
        raise TweetetlError(f"A map has room for {_MOST_PANELS} terms. Draw several maps.")
    return kind


def _notes(tally: pa.Table, cells: Cells) -> list[str]:
    if cells.has_authors:
        posts = int(tally["posts"].to_numpy()[tally[AUTHOR].to_numpy() == 0].sum())
        note = f"There is no author for {counted(posts, 'post')}, which count only in posts."
        return [note] if posts else []
    return [
        "There are no authors, so posts stand in for them, and one account can fill a cell. If "
        "there is an author column, name it with --user-col."
    ]


def _withholding(cells: Cells) -> dict[str, Any]:
    """The summary's entries on what is shown."""
    return {
        "cells": int(np.count_nonzero(cells.is_shown)),
        "cells_withheld": int(np.count_nonzero(~cells.is_shown)),
        "posts_withheld": int(cells.posts[~cells.is_shown].sum()),
        "withheld_under": cells.threshold,
    }


def _shapes(by: str, totals: Cells, history: Settings, settings: Settings) -> Any:
    """The places' shapes, with a warning if some that were counted have none."""
    from ..report.shapes import shapes_of

    shapes = shapes_of(by, names := totals.keys.column(0), history, settings)
    if missing := names.filter(pa.array(totals.is_shown & (shapes.find(names) < 0))).to_pylist():
        message = f"There is no shape for {counted(len(missing), 'place')}, such as {missing[0]}."
        warnings.warn(message, TweetetlWarning, stacklevel=3)
    return shapes
