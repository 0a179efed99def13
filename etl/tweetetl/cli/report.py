from typing import Any

import click

import tweetetl

from ..options.modelling import ReportOptions
from . import show
from .parsing import Command, output, path


@click.command("report", cls=Command, options=ReportOptions)
@path("folder", metavar="DIR")
@output("FILE", "The page.", default="report.html")
def command(folder: str, output: str, **options: Any) -> None:
    """Describe a split in one HTML page that is safe to share.

    \b
    Example:
      tweetetl report out --model city.model -o report.html
    """
    tweetetl.report(folder, output, **options)
    show.saved(output)
