from typing import Any

import click

import tweetetl

from ..options.modelling import Ablation, AblationOptions
from . import predict, show
from .parsing import Commands, as_json, path
from .scores import options_of, print_scores, train_and_print


@click.group("votes", cls=Commands)
def command() -> None:
    """Predict how many votes a review will get, or how many likes a tweet.

    These are train, evaluate and predict, with --target count.

    \b
    Example:
      tweetetl votes train reviews.json --users users.json --test-size 0.3 -o votes.model
    """


@command.command("train", options=options_of("count"))
@path("train")
@as_json
def train(**options: Any) -> None:
    """Train a model of a count.

    \b
    Example:
      tweetetl votes train out/train.parquet --test out/test.parquet --count-col Favs
    """
    train_and_print(tweetetl.votes.train, **options)


@command.command("evaluate", options=AblationOptions)
@path("files", metavar="[MODEL] TEST", nargs=-1, required=True)
@click.option("--ablation", is_flag=True, help="Score gated as its features come in one by one.")
@as_json
def evaluate(files: tuple[str, ...], ablation: bool, as_json: bool, **options: Any) -> None:
    """Score a saved model beside the best constants. --ablation takes no MODEL.

    \b
    Example:
      tweetetl votes evaluate votes.model test.json --users users.json --json
      tweetetl votes evaluate reviews.json --businesses businesses.json --ablation
    """
    if len(files) != (1 if ablation else 2):
        raise click.UsageError("Name a model and a test file or, with --ablation, just the file.")
    if not ablation:
        if options.keys() & Ablation.__annotations__:
            raise click.UsageError("--train, --names and --seed are for --ablation.")
        print_scores(tweetetl.evaluate(files[0], files[1], **options), as_json)
        return
    steps = tweetetl.votes.ablation(files[-1], **options)
    if as_json:
        show.json(steps)
    else:
        rows = [(step["features"], step["rmsle"], step["rmse"]) for step in steps]
        rows.append(("best constant", steps[0]["constant_rmsle"], steps[0]["constant_rmse"]))
        show.table([("", "RMSLE", "RMSE"), *((n, f"{a:.3f}", f"{b:.3f}") for n, a, b in rows)])


command.add_command(predict.command)
