from typing import Any

import click

from . import options, show
from .process import Command
from .scores import train_and_score

_CITIES = 60


@click.command("train-nb", cls=Command)
@options.training
@click.option(
    "--variant",
    type=click.Choice(["complement", "multinomial", "bernoulli"]),
    help="Default: complement, which cross-validates best.",
)
@click.option("--alpha", type=float, help="Smoothing. Default: the variant's own.")
@click.option(
    "--preset",
    type=click.Choice(["laplace", "floor"]),
    help="A classic recipe, with its own cleaning.",
)
@options.modelling
@options.seed
@options.scoring
@options.reading
def command(**settings: Any) -> None:
    """Train Naive Bayes on the city column, and show each city's top words.

    \b
    Example:
      tweetetl train-nb out/train.parquet --test out/test.parquet -o nb.model
    """
    from ..api.training import train_nb

    as_json = settings["as_json"]
    model = train_and_score(train_nb, settings)
    if not as_json:
        by_size = [model.cities[at] for at in (-model.prior).argsort(kind="stable")]
        rows = [(city, " ".join(model.meta["top_words"][city])) for city in by_size]
        click.echo()
        show.table([("city", "top words"), *rows[:_CITIES]])
        if len(rows) > _CITIES:
            click.echo(f"and {len(rows) - _CITIES:,} more: see tweetetl words")
