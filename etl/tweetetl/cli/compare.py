from typing import Any

import click

import tweetetl

from ..options.modelling import CompareOptions
from . import show
from .output import Rows
from .parsing import Command, as_json, path


def _cell(name: str, value: Any) -> str:
    if name == "model" or value is None:
        return value or ""
    if name.startswith("rms"):
        return f"{value:.3f}"
    return f"{value:.1%}" if name.startswith(("acc", "macro")) else f"{value:,.1f}"


@click.command("compare", cls=Command, options=CompareOptions)
@path("folder", metavar="DIR")
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Only these. May be repeated."
)
@as_json
def command(as_json: bool, output: Any = None, **options: Any) -> None:
    """Train every model on one split, and print their scores and times. cnn runs only if named.

    \b
    Example:
      tweetetl compare out --by-row
    """
    if output and as_json:
        raise click.UsageError("Give --json or -o FILE, not both.")
    rows: Any = Rows()
    tweetetl.compare(output=output or rows, **options)
    if output:
        show.saved(output)
    elif as_json:
        show.json(rows)
    else:
        show.table([list(rows[0]), *([_cell(*item) for item in row.items()] for row in rows)])
