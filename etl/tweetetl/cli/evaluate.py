from typing import Any

import click

from . import options
from .process import Command
from .scores import print_scores


@click.command("evaluate", cls=Command)
@options.model_file
@click.argument("test", type=click.Path(allow_dash=True))
@options.scoring
@options.reading
def command(model: str, test: str, as_json: bool, **settings: Any) -> None:
    """Score a saved model, beside its trivial baseline.

    \b
    Example:
      tweetetl evaluate city.model out/test.parquet --json
    """
    from ..api.predicting import evaluate

    print_scores(evaluate(model, test, **settings), as_json, full=True)
