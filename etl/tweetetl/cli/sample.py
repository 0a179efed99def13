import click

from . import options
from .process import Command


@click.command("sample", cls=Command)
@click.option(
    "-o", "--output", required=True, type=click.Path(), metavar="FILE", help="A CSV file."
)
@click.option("--rows", default=2000, type=click.IntRange(1), metavar="N", help="How many tweets.")
@options.seed
def command(output: str, rows: int, seed: int) -> None:
    """Write an invented export to try things on.

    Scores on it say nothing about real tweets.

    \b
    Example:
      tweetetl sample -o invented.csv
    """
    from ..api.sample import sample

    sample(output, rows=rows, seed=seed)
