from typing import Any

import click

from . import options, show
from .process import Command


@click.command("run", cls=Command)
@options.inputs
@options.output_folder
@options.geocoding
@options.language
@options.stopwords
@options.thinning
@options.splitting
@options.scheduler
@options.rejects
@options.reading
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Geocode, clean and split in one pass.

    \b
    Example:
      tweetetl run export.csv -o out
      tweetetl run us.jsonl.gz --gazetteer world --region US -o out
    """
    from ..api.pipeline import run

    show.counts(run(inputs, **settings).manifest)
