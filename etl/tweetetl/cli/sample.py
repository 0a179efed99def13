from typing import Any

import click

import tweetetl

from ..options.pipeline import SampleOptions
from .parsing import Command, output


@click.command("sample", cls=Command, options=SampleOptions)
@output("FILE", "A CSV file.", required=True)
def command(**options: Any) -> None:
    """Write an invented export to try things on.

    Scores on it say nothing about real tweets.

    \b
    Example:
      tweetetl sample -o invented.csv --areas areas.geojson
    """
    tweetetl.sample(**options)
