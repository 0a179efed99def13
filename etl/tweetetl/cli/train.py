from typing import Any

import click

import tweetetl

from .parsing import Command, as_json, path
from .scores import options_of, train_and_print


@click.command("train", cls=Command, options=options_of())
@path("train")
@as_json
def command(**options: Any) -> None:
    """Train a model of the city, the coordinates or a count.

    An interrupted CNN resumes from MODEL.checkpoint when the same command is run again.

    \b
    Example:
      tweetetl train out/train.parquet --test out/test.parquet -o city.model
      tweetetl train out/train.parquet --target coordinates -o point.model
    """
    train_and_print(tweetetl.train, **options)
