from typing import Any

import click

from . import options, show
from .process import Command


@click.command("split", cls=Command)
@options.inputs
@options.output_folder
@options.splitting
@options.scheduler
@options.rejects
@options.reading
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Write train.parquet and test.parquet, with no author or text in both.

    \b
    Example:
      tweetetl split clean.parquet -o out --test-size 0.2
    """
    from ..api.pipeline import split

    show.counts(split(inputs, **settings).manifest)
