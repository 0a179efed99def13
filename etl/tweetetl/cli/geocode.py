from typing import Any

import click

import tweetetl

from ..options.pipeline import GeocodeOptions
from .output import emit
from .parsing import Command, inputs


@click.command("geocode", cls=Command, options=GeocodeOptions)
@inputs
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Label each row with its country and city, and drop rows in no city.

    \b
    Example:
      tweetetl geocode export.csv | tweetetl clean | tweetetl split -o out
    """
    emit(tweetetl.geocode, inputs, **options)
