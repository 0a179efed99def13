"""The command line. Commands import the library only when they run, so that help is instant."""

import click

from ..version import __version__
from .parsing import Commands
from .process import run_as_process

_COMMANDS = """
    run inspect ingest locate filter geocode clean split train train-nb evaluate predict words
    compare count report share gazetteer votes sample
"""


@click.group(
    cls=Commands,
    modules=_COMMANDS.split(),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def tweetetl() -> None:
    """Turn geotagged tweets into honest train/test splits and location models, offline.

    \b
    Example:
      tweetetl run export.csv -o out
      tweetetl train out/train.parquet --test out/test.parquet
    """


def main() -> None:
    run_as_process(tweetetl)
