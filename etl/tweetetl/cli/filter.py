from typing import Any

import click

from . import options
from .output import transform
from .process import Command


@click.command("filter", cls=Command)
@options.inputs
@options.output_file
@options.language
@click.option("--region", default="england", metavar="NAME", help=options.REGION_HELP)
@options.points_only
@options.thinning
@options.scheduler
@options.rejects
@options.reading
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Keep the rows in a language, a region and a span of dates.

    \b
    Example:
      tweetetl filter export.csv --region wales --lang en,cy --max-per-user 50 -o wales.parquet
    """
    from ..api.steps import filtering

    transform(filtering, inputs, settings)
