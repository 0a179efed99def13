from typing import Any

import click

import tweetetl

from ..options.pipeline import FilterOptions
from .output import emit
from .parsing import Command, inputs


@click.command("filter", cls=Command, options=FilterOptions)
@inputs
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Keep the rows in a language, a region and a span of dates.

    \b
    Example:
      tweetetl filter export.csv --region wales --lang en,cy --max-per-user 50 -o wales.parquet
    """
    emit(tweetetl.filter, inputs, **options)
