import json
from typing import Any

import click

from . import options, show
from .process import Command


def _cell(name: str, value: Any) -> str:
    if name == "model" or value is None:
        return value or ""
    return (
        f"{value:,.1f}"
        if name.endswith("_s") or name.startswith(("median", "mean"))
        else show.share(value)
    )


@click.command("compare", cls=Command)
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option("--target", default="city", type=options.TARGETS, help="What to predict.")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="Only these. May be repeated. cnn runs only if named.",
)
@options.flag("--by-row", "Also show what a split by row would have scored.")
@options.flag("--use-mentions", "Let the models see who is mentioned.")
@options.seed
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Train every model on one split, and print their scores and times.

    \b
    Example:
      tweetetl compare out --by-row
    """
    from ..api.comparing import comparison

    table = comparison(**settings)
    if as_json:
        click.echo(json.dumps(table.to_pylist(), indent=2))
    else:
        rows = ([_cell(*item) for item in row.items()] for row in table.to_pylist())
        show.table([table.column_names, *rows])
