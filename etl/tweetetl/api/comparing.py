"""Train every model on one split, and score them side by side."""

import time
import warnings
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ..errors import TweetetlWarning
from ..formats.reading import PathLike
from .examples import read_sides
from .frames import Frame, like
from .pipeline import split
from .predicting import evaluate
from .training import MODELS, Target, train

_SHOWN = {"city": ["accuracy", "macro_f1"], "coordinates": ["median_km", "mean_km", "acc_161km"]}


def comparison(
    folder: PathLike,
    target: Target,
    models: Sequence[str],
    by_row: bool,
    use_mentions: bool,
    seed: int,
) -> pa.Table:
    (training, test), _ = read_sides(folder)
    shown, rows = _SHOWN[target], []
    if by_row:
        with warnings.catch_warnings(action="ignore", category=TweetetlWarning):
            everything, share = (
                pa.concat_tables([training, test]),
                len(test) / (len(training) + len(test)),
            )
            leaky = split(everything, by="row", test_size=share, seed=seed, keep_duplicates=True)
    for name in models or [name for name in MODELS[target] if name != "cnn"]:
        options: Any = {"model": name, "target": target, "use_mentions": use_mentions, "seed": seed}
        start = time.perf_counter()
        model = train(training, **options)
        trained = time.perf_counter()
        scores = evaluate(model, test)
        row = {"model": name} | {key: scores[key] for key in shown}
        row |= {"train_s": trained - start, "score_s": time.perf_counter() - trained}
        if by_row:
            with warnings.catch_warnings(action="ignore", category=TweetetlWarning):
                row[f"{shown[0]}_by_row"] = evaluate(train(leaky.train, **options), leaky.test)[
                    shown[0]
                ]
        rows.append(row)
    if target == "city":
        rows.append({"model": "majority"} | {key: scores[f"majority_{key}"] for key in shown})
    else:
        rows.append({"model": "constant"} | {key: scores["constant"][key] for key in shown})
    return pa.Table.from_pylist(rows)


def compare(
    folder: PathLike,
    *,
    target: Target = "city",
    models: Sequence[str] = (),
    by_row: bool = False,
    use_mentions: bool = False,
    seed: int = 0,
) -> Frame:
    """A row for each model, and one for the baseline. The slow "cnn" runs only if named.

    `by_row` adds the score that a split by row, with authors on both sides, would have given.
    """
    return like(folder, comparison(folder, target, models, by_row, use_mentions, seed))
