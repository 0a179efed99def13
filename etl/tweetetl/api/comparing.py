"""Train every model on one split, and score them side by side."""

import time
import warnings
from collections.abc import Sequence
from typing import Unpack

import pyarrow as pa

from ..errors import TweetetlWarning
from ..models.estimators import estimators
from ..models.training import Trainer
from ..options import pick, takes
from ..options.modelling import CompareOptions, CountSources, TrainOptions, Wording
from ..options.types import PathLike
from .evaluating import evaluate
from .jobs import Result, deliver_table, settings_of
from .pipeline import split
from .splits import files_of_split, read_sides
from .training import train


@takes(CompareOptions)
def compare(
    folder: PathLike, *, models: Sequence[str] = (), **options: Unpack[CompareOptions]
) -> Result:
    """A table of scores for each of `models`, by default all the quick ones, and the baseline."""
    settings = settings_of(options, CompareOptions, files_of_split(folder))
    models = [models] if isinstance(models, str) else models
    shared = pick(options, TrainOptions, Wording) | {"output": None}
    target = Trainer(shared | {"model": models[0] if models else None}).target
    shared["target"], shown = target.name, target.compared
    (training, test), _ = read_sides(folder)
    rows = []
    for name in models or [name for name, kind in estimators(target.name).items() if not kind.slow]:
        start = time.perf_counter()
        model = train(training, model=name, **shared)
        trained = time.perf_counter()
        scores = evaluate(model, test, **pick(options, CountSources))
        rows.append({"model": name} | {key: scores[key] for key in shown})
        rows[-1] |= {"train_s": trained - start, "score_s": time.perf_counter() - trained}
    if settings["by_row"]:
        both, share = pa.concat_tables([training, test]), len(test) / (len(training) + len(test))
        with warnings.catch_warnings(action="ignore", category=TweetetlWarning):
            leaky = split(
                both, by="row", test_size=share, seed=settings["seed"], keep_duplicates=True
            )
            for row in rows:
                inflated = train(leaky.train, test=leaky.test, model=row["model"], **shared).scores
                row[f"{shown[0]}_by_row"] = inflated and inflated[shown[0]]
    baseline = target.baseline(scores)
    rows.append({"model": target.baseline_name} | {key: baseline[key] for key in shown})
    return deliver_table(folder, pa.Table.from_pylist(rows), settings["output"])
