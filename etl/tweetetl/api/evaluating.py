"""Score a model beside its baseline, and warn if the test set was not kept apart."""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, Any, Unpack

import pyarrow as pa

from ..errors import TweetetlError, TweetetlWarning
from ..formats.writers.staging import Staging
from ..models import holdout
from ..models.posts import held_together
from ..models.scoring.bots import TEMPLATE_KEY, template_column
from ..models.scoring.trial import Trial, with_authors
from ..models.targets import Target
from ..options import pick, resolve, takes
from ..options.modelling import AnswerOptions, EvaluateOptions
from ..options.types import Data, PathLike
from ..records import READ_OF_AUTHORS, Batch
from ..wording import harmless
from .answering import trial_of_answers
from .examples import Examples
from .jobs import AddColumns, settings_of
from .model import Model, open_target


@takes(AnswerOptions)
def evaluate(
    model: "Model | PathLike | Data | None" = None,
    data: "Data | None" = None,
    **options: Unpack[AnswerOptions],
) -> dict[str, Any]:
    """Score a model on labelled rows. Returns the dictionary that `--json` prints.

    `evaluate(data, answers=...)` scores another tool's predictions, in place of a model's.
    """
    given: list[Any] = [one for one in (model, data) if one is not None]
    if len(given) != (2 if options.get("answers") is None else 1):
        raise TweetetlError("Give a model and a test set, or --answers FILE and a test set.")
    if options.get("answers") is not None:
        return _warned(trial_of_answers(given[0], settings_of(options, AnswerOptions, *given)))
    if options.get("train") is not None or options.get("target"):
        raise TweetetlError("--train and --target are for --answers. A model knows both.")
    resolve(options, AnswerOptions)  # It refuses an unknown keyword.
    target = open_target(given[0], pick(options, EvaluateOptions), EvaluateOptions, data)
    return _warned(trial_of(target, given[1]))


def trial_of(target: Target, data: Data) -> Trial:
    """A model's answers to the labelled rows of `data`."""
    examples = Examples(data, target, *_stages(target), to_score=True)
    trial = _trial(target, examples)
    trained_on, tested_on = (
        split.get("split_id") for split in (target.meta["split"], examples.split)
    )
    if trained_on and tested_on and trained_on != tested_on:
        message = "The training and test files come from different runs of split."
        warnings.warn(message, TweetetlWarning, stacklevel=3)
    return trial


def score_held_out(target: Target, rows: pa.Table) -> dict[str, Any]:
    """As `evaluate`, for labelled rows that have been read already."""
    batches = [Batch(some) for some in rows.to_batches()]
    for stage in _stages(target):
        batches = [stage(batch) for batch in batches]
    return _warned(_trial(target, [batch.rows for batch in batches]))


def _stages(target: Target) -> list[AddColumns]:
    templates, predicting = (
        AddColumns("templates", template_column),
        AddColumns("evaluate", target.predict),
    )
    return [templates] if target.waits_for_authors else [templates, predicting]


def _trial(target: Target, batches: Iterable[pa.RecordBatch]) -> Trial:
    per_user, predictions = target.settings["per_user"], target.settings["predictions"]
    waits = target.waits_for_authors
    if waits and predictions:
        raise TweetetlError("--predictions is for single posts. For authors, use predict.")
    needed, parts = {*target.scored, *holdout.KEYS, TEMPLATE_KEY, *READ_OF_AUTHORS * waits}, []
    with Staging() as staging, ExitStack() as stack:
        path = predictions and staging.reserve(predictions)
        lines = path and stack.enter_context(path.open("w", encoding="utf-8"))
        for rows in batches:
            if lines:
                _write_lines(lines, rows)
            parts.append(rows.select([name for name in rows.schema.names if name in needed]))
    posts = held_together(parts)
    if per_user:
        posts = with_authors(posts)
        return Trial.of(target, posts, target.predict_authors(posts), per_user)
    return Trial.of(target, posts, target.predict(posts) if waits else {}, per_user)


def _warned(trial: Trial) -> dict[str, Any]:
    """A trial's scores, with a warning if they are inflated."""
    scores = trial.scores()
    warn_of_overlap(scores)
    return scores


def warn_of_overlap(scores: dict[str, Any]) -> None:
    if scores["shared_authors"] or scores["shared_texts"]:
        shared = holdout.describe_overlap(scores)
        message = f"{shared} of the test set were in training too, which inflates the scores."
        warnings.warn(message, TweetetlWarning, stacklevel=4)


def _write_lines(file: IO[str], rows: pa.RecordBatch) -> None:
    for row in rows.select(["predicted_city", "city", "text"]).to_pylist():
        predicted, actual, words = (harmless(cell or "").split() for cell in row.values())
        print("_".join(predicted), "_".join(actual), *words, file=file)
