from typing import Any

import click

import tweetetl

from ..options.pipeline import IngestOptions
from .output import emit
from .parsing import Command, inputs


@click.command("ingest", cls=Command, options=IngestOptions)
@inputs
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Read any supported file as records.

    INPUTS are files, folders or archives; the default is standard input. Only unreadable rows and
    tweets that an earlier input held are dropped.

    \b
    Example:
      tweetetl ingest export.xlsx stream/ -o tweets.parquet
    """
    emit(tweetetl.ingest, inputs, **options)
