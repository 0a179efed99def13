from typing import Any, NamedTuple

import click

import tweetetl

from ..options.modelling import PredictOptions
from . import show
from .output import Rows, emit
from .parsing import Command, path


class _File(NamedTuple):
    """A path, as opposed to a text. `pathlib` would spoil the slashes of a URL."""

    name: str

    def __fspath__(self) -> str:
        return self.name


def _describe(row: dict[str, Any]) -> str:
    if "predicted_votes" in row:
        return f"{row['predicted_votes']:.2f}"
    if "predicted_lat" in row:
        if row["predicted_lat"] is None:
            return "no answer: below the minimum confidence"
        point = f"{row['predicted_lat']:.4f}, {row['predicted_lon']:.4f}"
        return f"{point}, near {row['nearest_place']}; 80% within {row['radius_km']:,.1f} km"
    ranks = [n.removeprefix("predicted_city") for n in row if n.startswith("predicted_city")]
    guesses = [f"{row[f'predicted_city{rank}']} {row[f'confidence{rank}']:.1%}" for rank in ranks]
    answer = ", ".join(guesses) if row["predicted_city"] else "no answer"
    because = f"because of: {' '.join(row['explanation'])}" if row.get("explanation") else None
    return "; ".join(part for part in (answer, row["note"], because) if part)


@click.command("predict", cls=Command, options=PredictOptions)
@path("model")
@click.argument("texts", nargs=-1)
@click.option(
    "-i",
    "--input",
    "inputs",
    multiple=True,
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="Read the texts from here. Default, with no TEXTS: standard input.",
)
def command(model: str, texts: tuple[str, ...], inputs: tuple[str, ...], **options: Any) -> None:
    """Say where raw texts were written, or how many votes they will get.

    \b
    Example:
      tweetetl predict city.model "stuck on the Headrow again" --top 3 --explain
      tweetetl predict city.model -i new.csv -o placed.csv
    """
    if texts and inputs:
        raise click.UsageError("Give texts or -i FILE, not both.")
    if not texts or options.keys() & {"output", "to", "scheduler"}:
        emit(tweetetl.predict, model, texts or [_File(one) for one in inputs or "-"], **options)
        return
    options["output"] = rows = Rows()
    tweetetl.predict(model, texts, **options)
    for row in rows:
        click.echo(show.printable(_describe(row), 2000))
