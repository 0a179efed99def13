"""`tweetetl.votes`: the usual functions with the target `count`, and an ablation of `gated`."""

from typing import Any, Unpack

from ..formats.reading import read_table
from ..models import holdout
from ..models.estimators.gated import MARKERS
from ..models.features.metadata import BUSINESSES, USERS
from ..models.training import Trainer, training_options
from ..options import pick, resolve, takes
from ..options.modelling import AblationOptions, EvaluateOptions
from ..options.types import Data
from . import training
from .evaluating import evaluate, score_held_out
from .examples import Examples
from .model import Model, open_target, predict

__all__ = ["ablation", "evaluate", "predict", "train"]


@takes(training_options("count"))
def train(data: Data, **options: Any) -> Model:
    """`train` with `target="count"`. Scores from `test_size` are in `meta["held_out"]` too."""
    return training.train(data, target="count", **options)


@takes(AblationOptions)
def ablation(data: Data, **options: Unpack[AblationOptions]) -> list[dict[str, Any]]:
    """Scores of `gated` as its features come in one by one. Without `train`, it splits `data`."""
    settings = resolve(options, AblationOptions)
    source, names = settings.pop("train"), settings.pop("names")
    for name, roles in (("users", USERS), ("businesses", BUSINESSES)):  # Once, for all the steps.
        settings[name] = None if settings[name] is None else read_table(settings[name], roles)
    settings["model"] = "gated"
    target = Trainer(settings).target
    test = Examples(data, target).table()
    if source is None:
        rows, test = holdout.divide(test, 0.3, settings["seed"])
    else:
        rows = Examples(source, target).table()

    steps: dict[str, Any] = {"unigrams": {"markers": ()}}
    steps |= {f"+ {one} marker": {"markers": MARKERS[:n]} for n, one in enumerate(MARKERS, 1)}
    steps["- function words"] = {"drop_function_words": True}
    steps["- stop words"] = {"stopwords": "english"}
    steps |= {"- names": {"names": names}} if names else {}
    steps["- 200 commonest in both classes"] = {"drop_common": 200}
    steps["- used under 5 times"] = {"min_count": 5}
    results = []
    for label, change in steps.items():
        settings |= change
        model = Model(*Trainer(settings).fit(rows))
        scored = open_target(model, pick(settings, EvaluateOptions), EvaluateOptions)
        results.append({"features": label} | score_held_out(scored, test))
    return results
