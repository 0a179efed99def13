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

    With --areas, add each row's area too, and drop the rows in no area instead.

    \b
    Example:
      tweetetl geocode export.csv | tweetetl clean | tweetetl split -o out
      tweetetl geocode export.csv --areas districts.geojson -o placed.parquet
    """
    emit(tweetetl.geocode, inputs, **options)
