"""Score a model beside its baseline, and warn if the test set was not kept apart."""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, Any, Unpack

import pyarrow as pa

from ..errors import TweetetlError, TweetetlWarning
from ..formats.writers.staging import Staging
from ..models import holdout
from ..models.targets import Target
from ..options import takes
from ..options.modelling import EvaluateOptions
from ..options.types import Data, PathLike
from ..records import Batch
from ..wording import harmless
from .examples import Examples
from .jobs import AddColumns
from .model import Model, open_target


@takes(EvaluateOptions)
def evaluate(
    model: Model | PathLike, data: Data, **options: Unpack[EvaluateOptions]
) -> dict[str, Any]:
    """Score a model on labelled rows. Returns the dictionary that `--json` prints."""
    target = open_target(model, options, EvaluateOptions, data)
    examples = Examples(data, target, *_predicting(target), to_score=True)
    scores = _score(target, examples)
    trained_on, tested_on = (
        split.get("split_id") for split in (target.meta["split"], examples.split)
    )
    if trained_on and tested_on and trained_on != tested_on:
        message = "The training and test files come from different runs of split."
        warnings.warn(message, TweetetlWarning, stacklevel=2)
    return scores


def score_held_out(target: Target, rows: pa.Table) -> dict[str, Any]:
    """As `evaluate`, for labelled rows that have been read already."""
    batches = [Batch(some) for some in rows.to_batches()]
    for stage in _predicting(target):
        batches = [stage(batch) for batch in batches]
    return _score(target, [batch.rows for batch in batches])


def _predicting(target: Target) -> list[AddColumns]:
    """Posts are predicted as they stream by. Authors must wait until all their posts are in."""
    return [] if target.settings["per_user"] else [AddColumns("evaluate", target.predict)]


def _score(target: Target, batches: Iterable[pa.RecordBatch]) -> dict[str, Any]:
    per_user, predictions = target.settings["per_user"], target.settings["predictions"]
    if per_user and predictions:
        raise TweetetlError("--predictions is for single posts. Leave out --per-user.")
    needed, parts = {*target.scored, *holdout.KEYS, *(["text"] if per_user else [])}, []
    with Staging() as staging, ExitStack() as stack:
        path = predictions and staging.reserve(predictions)
        lines = path and stack.enter_context(path.open("w", encoding="utf-8"))
        for rows in batches:
            if lines:
                _write_lines(lines, rows)
            parts.append(rows.select([name for name in rows.schema.names if name in needed]))
    table, meta = pa.Table.from_batches(parts), target.meta
    scores = {"model": meta["model"], "target": meta["target"], "train_rows": meta["rows"]}
    scores |= {"rows": len(table)} | holdout.overlap(table, target.arrays)
    if per_user:
        if not holdout.column(table, holdout.AUTHOR_KEY).any():
            raise TweetetlError("--per-user needs an author column. Name one with --user-col.")
        table = target.predict_authors(table)
        scores["users"] = len(table)
    if scores["shared_authors"] or scores["shared_texts"]:
        shared = holdout.describe_overlap(scores)
        message = f"{shared} of the test set were in training too, which inflates the scores."
        warnings.warn(message, TweetetlWarning, stacklevel=3)
    return scores | target.score(table)


def _write_lines(file: IO[str], rows: pa.RecordBatch) -> None:
    for row in rows.select(["predicted_city", "city", "text"]).to_pylist():
        predicted, actual, words = (harmless(cell or "").split() for cell in row.values())
        print("_".join(predicted), "_".join(actual), *words, file=file)
