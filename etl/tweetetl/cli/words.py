from itertools import groupby
from typing import Any

import click

import tweetetl

from ..options.modelling import WordsOptions
from . import show
from .output import Rows
from .parsing import Command, inputs


@click.command("words", cls=Command, options=WordsOptions)
@inputs
def command(inputs: tuple[str, ...], output: Any = None, **options: Any) -> None:
    """Rank the words that mark each city, counting each author once.

    \b
    Example:
      tweetetl words out/train.parquet --method gain-ratio --top 5
    """
    rows: Any = Rows()
    tweetetl.words(inputs, output=output or rows, **options)
    if not output:
        cities = groupby(rows, lambda row: row["city"])
        lines = [(city, " ".join(row["word"] for row in some)) for city, some in cities]
        show.table([("city", "words"), *lines])
