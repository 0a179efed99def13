from typing import Any

import click

import tweetetl

from . import show
from .parsing import Command, as_json, path
from .scores import options_of, train_and_print

_CITIES = 60


@click.command("train-nb", cls=Command, options=options_of("city", "nb"))
@path("train")
@as_json
def command(**options: Any) -> None:
    """Train Naive Bayes on the city column, and show each city's top words.

    \b
    Example:
      tweetetl train-nb out/train.parquet --test out/test.parquet -o nb.model
    """
    model = train_and_print(tweetetl.train_nb, **options)
    if not options["as_json"]:
        top = list(model.meta["top_words"].items())
        largest = [top[at] for at in (-model.arrays["sizes"]).argsort(kind="stable")[:_CITIES]]
        click.echo()
        show.table([("city", "top words"), *((city, " ".join(words)) for city, words in largest)])
        if len(top) > _CITIES:
            click.echo(f"and {len(top) - _CITIES:,} more: see tweetetl words")
