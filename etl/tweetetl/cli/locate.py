from typing import Any

import click

import tweetetl

from ..options.pipeline import LocateOptions
from .output import emit
from .parsing import Command, inputs


@click.command("locate", cls=Command, options=LocateOptions)
@inputs
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Infer a position for posts with no geotag, and score that on those with one.

    \b
    Example:
      tweetetl locate posts.jsonl -o located.parquet
      tweetetl locate posts.csv --from profile --coarsest country -o located.csv
      tweetetl locate posts.csv | tweetetl geocode | tweetetl clean | tweetetl split -o out
    """
    emit(tweetetl.locate, inputs, **options)
