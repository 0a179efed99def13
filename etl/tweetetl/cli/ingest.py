from typing import Any

import click

from . import options
from .output import transform
from .process import Command


@click.command("ingest", cls=Command)
@options.inputs
@options.output_file
@options.scheduler
@options.rejects
@options.reading
def command(inputs: tuple[str, ...], **settings: Any) -> None:
    """Read any supported file as records.

    INPUTS are files, folders or archives; the default is standard input. Only unreadable rows and
    tweets that an earlier input held are dropped.

    \b
    Example:
      tweetetl ingest export.xlsx stream/ -o tweets.parquet
    """
    transform(list, inputs, settings)
