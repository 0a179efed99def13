from functools import partial
from pathlib import Path
from typing import Any

import click

from . import options
from .process import Command
from .scores import train_and_score


@click.command("train", cls=Command)
@options.training
@click.option("--target", type=options.TARGETS, help="Default: city, or what --model predicts.")
@click.option(
    "--model",
    metavar="NAME",
    help="For city: ridge (default), nb, svm, logistic, tree, knn. For coordinates: ngrams "
    "(default), cnn.",
)
@options.flag("--tune", "Choose parameters by cross-validation, grouped by author.")
@click.option(
    "--top-words", type=int, metavar="N", help="Use only each city's N most indicative words."
)
@options.modelling
@options.seed
@options.scoring
@click.option(
    "--cell-degrees", default=1.0, metavar="SIZE", help="The grid of the CNN, and of cell accuracy."
)
@click.option(
    "--architecture",
    default="phrase",
    type=click.Choice(["phrase", "stacked"]),
    help="CNN: one convolution of width 15, or widths 3, 2, 2, 2.",
)
@click.option(
    "--head",
    default="grid",
    type=click.Choice(["grid", "regression"]),
    help="CNN: classify cells, or regress on coordinates.",
)
@click.option(
    "--characters",
    default="embedding",
    type=click.Choice(["embedding", "scaled"]),
    help="CNN: embed and max-pool, or scale to 0-1 and pool nothing.",
)
@click.option(
    "--filters",
    type=int,
    metavar="N",
    help="CNN: up to 1000. Default: 512 for phrase, 256 for stacked.",
)
@click.option(
    "--max-length", default=140, metavar="N", help="CNN: the characters of each text that it reads."
)
@click.option("--epochs", default=4, metavar="N", help="CNN: the most passes over the data.")
@options.reading
def command(**settings: Any) -> None:
    """Train a model of the city, or of the coordinates.

    An interrupted CNN resumes from MODEL.checkpoint when the same command is run again.

    \b
    Example:
      tweetetl train out/train.parquet --test out/test.parquet -o city.model
      tweetetl train out/train.parquet --target coordinates -o point.model
    """
    from ..api.training import train

    resumable = settings["output"] and settings["model"] == "cnn"
    checkpoint = Path(f"{settings['output']}.checkpoint") if resumable else None
    train_and_score(
        partial(train, checkpoint=checkpoint, on_epoch=partial(click.echo, err=True)), settings
    )
    if checkpoint:
        checkpoint.unlink()
