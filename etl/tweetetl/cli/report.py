from typing import Any

import click

from . import show
from .process import Command


@click.command("report", cls=Command)
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option(
    "-o", "--output", default="report.html", type=click.Path(), metavar="FILE", help="The page."
)
@click.option(
    "--model", type=click.Path(), metavar="MODEL", help="Score this model on the test set too."
)
@click.option(
    "--figures", type=click.Path(), metavar="DIR", help="Save each plot here, as SVG and PNG."
)
def command(**settings: Any) -> None:
    """Describe a split in one HTML page that is safe to share.

    \b
    Example:
      tweetetl report out --model city.model -o report.html
    """
    from ..api.reporting import report

    report(**settings)
    show.saved(settings["output"])
