from typing import Any

import click

import tweetetl

from ..options.pipeline import RunOptions
from . import show
from .parsing import Command, as_json, inputs, output


@click.command("run", cls=Command, options=RunOptions)
@inputs
@output("DIR", "Where the splits and their manifest go.", default="data/processed")
@as_json
def command(inputs: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Geocode, clean and split in one pass.

    \b
    Example:
      tweetetl run export.csv -o out
      tweetetl run us.jsonl.gz --gazetteer world --region US -o out
      tweetetl run archive/ -o out --like out --allow-empty --quiet --json
    """
    show.manifest(tweetetl.run(inputs, output, **options).manifest, as_json)
