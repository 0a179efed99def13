from typing import Any

import click

from . import options
from .output import transform
from .process import Command


@click.command("geocode", cls=Command)
@options.inputs
@options.output_file
@options.geocoding
@options.flag("--keep-all", "Label what can be labelled, and drop nothing.")
@options.scheduler
@options.rejects
@options.reading
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Label each row with its country and city, and drop rows in no city.

    \b
    Example:
      tweetetl geocode export.csv | tweetetl clean | tweetetl split -o out
    """
    from ..api.steps import geocoding

    transform(geocoding, inputs, settings)
