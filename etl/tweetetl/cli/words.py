from itertools import groupby
from typing import Any

import click

from . import options, show
from .output import save_table
from .process import Command


@click.command("words", cls=Command)
@options.inputs
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    metavar="FILE",
    help="Save the words with their scores, as .csv, .jsonl or .parquet.",
)
@click.option(
    "--method",
    default="log-odds",
    type=click.Choice(["log-odds", "tfidf", "gain-ratio"]),
    help="How to rank.",
)
@click.option("--top", default=10, type=click.IntRange(1), metavar="N", help="Words for each city.")
@click.option(
    "--min-authors", default=2, metavar="N", help="Leave out words that fewer in the city used."
)
@options.stopwords
@options.flag("--use-mentions", "Rank mentions too.")
@options.reading
def command(inputs: tuple[str, ...], output: str | None, **settings: Any) -> None:
    """Rank the words that mark each city, counting each author once.

    \b
    Example:
      tweetetl words out/train.parquet --method gain-ratio --top 5
    """
    from ..api.training import word_table

    reading = options.take_reading(settings)
    table = word_table(inputs, reading=reading, **settings)
    if output:
        save_table(table, output, inputs)
        return
    cities = groupby(table.to_pylist(), lambda row: row["city"])
    show.table(
        [("city", "words"), *((city, " ".join(r["word"] for r in rows)) for city, rows in cities)]
    )
