from typing import Any

import click

import tweetetl

from ..options.pipeline import SplitOptions
from . import show
from .parsing import Command, as_json, inputs, output


@click.command("split", cls=Command, options=SplitOptions)
@inputs
@output("DIR", "Where the splits and their manifest go.", default="data/processed")
@as_json
def command(inputs: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Write train.parquet and test.parquet, with no author or text in both.

    \b
    Example:
      tweetetl split clean.parquet -o out --test-size 0.2
      tweetetl split more.parquet -o new --like out
    """
    show.manifest(tweetetl.split(inputs, output, **options).manifest, as_json)
