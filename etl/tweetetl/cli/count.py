import sys
from typing import Any

import click

import tweetetl

from ..options.publishing import CountOptions
from ..wording import counted
from . import show
from .output import Rows
from .parsing import Command, inputs


@click.command("count", cls=Command, options=CountOptions)
@inputs
def command(inputs: tuple[str, ...], output: Any = "-", **options: Any) -> None:
    """Count posts and authors by place and time, and map them.

    The input comes from geocode or run. With no -o, a pipe gets CSV.

    \b
    Example:
      tweetetl geocode export.csv | tweetetl count --per day -o daily.csv
      tweetetl count placed.parquet --by area --term dinner --map dinner.png
    """
    if output == "-" and sys.stdout.isatty():
        options.pop("to", None)
        summary = tweetetl.count(inputs, output=(rows := Rows()), **options)  # type: ignore[arg-type]
        if rows:
            show.table([list(rows[0]), *([*map(_cell, row.values())] for row in rows)])
    else:
        summary = tweetetl.count(inputs, output=output, **options)
    show.counts(summary)
    click.echo(
        f"Counted {counted(summary['cells'], 'cell')}, and withheld {summary['cells_withheld']:,} "
        f"with under {summary['withheld_under']} ({counted(summary['posts_withheld'], 'post')}).",
        err=True,
    )


def _cell(value: object) -> object:
    return show.share(value) if isinstance(value, float) else value
