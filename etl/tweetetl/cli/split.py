from typing import Any

import click

import tweetetl

from ..options.pipeline import SplitOptions
from . import show
from .parsing import Command, inputs, output


@click.command("split", cls=Command, options=SplitOptions)
@inputs
@output("DIR", "Where the splits and their manifest go.", default="data/processed")
def command(inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Write train.parquet and test.parquet, with no author or text in both.

    \b
    Example:
      tweetetl split clean.parquet -o out --test-size 0.2
    """
    show.counts(tweetetl.split(inputs, output, **options).manifest)
