from typing import Any

import click

import tweetetl

from ..options.modelling import CompareOptions
from . import show
from .parsing import Command, as_json, path


class _Terminal:
    """An `output` for `compare`, which prints its table."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def show(self, comparison: Any) -> None:
        if self._as_json:
            show.json(comparison.rows)
            return
        show.table(comparison.cells(times=True))
        for line in ("", *comparison.notes(), "", *comparison.verdicts()):
            click.echo(show.printable(line, 2000))


@click.command("compare", cls=Command, options=CompareOptions)
@path("folder", metavar="DIR")
@path("files", nargs=-1, metavar="[MODEL]...")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME|MODEL",
    help="Only these: names, or saved models. May be repeated.",
)
@click.option(
    "--answers",
    multiple=True,
    default=(),
    metavar="FILE",
    help="Another tool's predictions. May be repeated.",
)
@as_json
def command(files: tuple[str, ...], models: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score models on one split, and say which differences are real.

    With none named, it trains every model of the target but cnn. Models of authors need --per-user.

    \b
    Example:
      tweetetl compare out --by-row
      tweetetl compare out a.model b.model --answers theirs.csv -o table.tex
    """
    if not options.keys() & {"output", "to"}:
        options["output"] = _Terminal(as_json)
    elif as_json:
        raise click.UsageError("Give --json, or -o FILE and --to, not both.")
    tweetetl.compare(models=[*models, *files], **options)
    if isinstance(options.get("output"), str) and options["output"] != "-":
        show.saved(options["output"])
