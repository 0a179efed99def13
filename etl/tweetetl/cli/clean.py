from typing import Any

import click

import tweetetl

from ..options.pipeline import CleanOptions
from .output import emit
from .parsing import Command, inputs


@click.command("clean", cls=Command, options=CleanOptions)
@inputs
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Add the cleaned text, hashtags and mentions, and drop rows with no word.

    \b
    Example:
      tweetetl clean export.csv --stopwords none -o clean.csv
    """
    emit(tweetetl.clean, inputs, **options)
