from typing import Any

import click

import tweetetl

from ..options.modelling import EvaluateOptions
from .parsing import Command, as_json, path
from .scores import print_scores


@click.command("evaluate", cls=Command, options=EvaluateOptions)
@path("model")
@path("test")
@as_json
def command(model: str, test: str, as_json: bool, **options: Any) -> None:
    """Score a saved model, beside its trivial baseline.

    \b
    Example:
      tweetetl evaluate city.model out/test.parquet --json
    """
    print_scores(tweetetl.evaluate(model, test, **options), as_json, full=True)
