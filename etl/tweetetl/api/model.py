"""A trained model: load it, save it, and predict with it."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import earlier_equals, flags, whole
from ..errors import TweetetlError, TweetetlWarning
from ..formats.values.strings import labels
from ..formats.writers.files import as_batch
from ..formats.writers.staging import Staging
from ..models import files, geometry, holdout
from ..models.authors.pooling import first_rows, pooled
from ..models.posts import Posts, held_together
from ..models.targets import Target, target_stored_as
from ..options import declared, pick, refuse_inapplicable, takes
from ..options.modelling import Answering, PredictOptions
from ..options.types import Data, PathLike
from ..records import READ_OF_AUTHORS, STRING, Batch
from ..runners.job import Job
from ..wording import encodable
from .jobs import AddColumns, Result, deliver, open_job, settings_of

Texts: TypeAlias = "str | Iterable[str] | Data"
_PREDICTED = (
    r"(predicted_(city|lat|lon)|confidence)(_\d+)?|note|explanation|radius_km|nearest_place"
)


@dataclass(repr=False, eq=False)
class Model:
    """What `train` and `load_model` give. Its file holds `meta` and `arrays`, and nothing else.

    `scores` has what `evaluate` would give, if `train` had a `test` or a `test_size`.
    """

    meta: files.Meta
    arrays: files.Arrays
    scores: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.meta["model"]

    @property
    def target(self) -> str:
        return self.meta["target"]

    def save(self, path: PathLike) -> None:
        """Write the model to a file, for `load_model`."""
        files.save(path, self.meta, self.arrays)

    def predict(self, texts: Texts, **options: Unpack[PredictOptions]) -> Result:
        """The same as `tweetetl.predict(model, texts)`."""
        return predict(self, texts, **options)

    def __repr__(self) -> str:
        return f"<{self.name} model of {self.target}, trained on {self.meta['rows']:,} rows>"


def load_model(path: PathLike) -> Model:
    """Read a model file of any kind. This runs no code from the file."""
    meta, arrays = files.load(path)
    try:
        target_stored_as(meta["target"])(meta, arrays, {}).check()
    except files.DAMAGE as error:
        raise files.damaged(path, error) from error
    return Model(meta, arrays)


def open_target(
    model: Model | PathLike, options: Mapping[str, Any], group: Any, data: object = None
) -> Target:
    """A model, or its file, ready for a command that reads `data` and has that group of options."""
    settings = settings_of(options, group, model, data)
    model = getattr(model, "model_", model)  # Of a fitted scikit-learn estimator.
    model = model if isinstance(model, Model) else load_model(model)
    kind = target_stored_as(model.target)
    refuse_inapplicable(options, declared(group), model.name, kind.name)
    if model.meta.get("knows_authors") and options.get("users") is None:
        message = "This model learnt from authors' histories. Without --users it does worse."
        warnings.warn(message, TweetetlWarning, stacklevel=3)
    return kind(model.meta, model.arrays, settings)


@takes(PredictOptions)
def predict(model: Model | PathLike, texts: Texts, **options: Unpack[PredictOptions]) -> Result:
    """Add predictions to raw texts: a string, several, a table, or a file named by a `Path`.

    With `per_user`, it gives a row for each author in their place.
    """
    data = _as_data(texts)
    target = open_target(model, options, PredictOptions, data)
    settings = target.settings
    if settings["scheduler"] and (settings["rank"] or target.waits_for_authors):
        what = "--rank" if settings["rank"] else "Locating authors"
        raise TweetetlError(f"{what} needs all the rows in one place. Leave out --scheduler.")
    recorded = {"model": target.meta["model"], **pick(settings, Answering)}
    recorded |= {"per_user": True} if settings["per_user"] else {}
    recorded |= {"use_profile": True} if target.uses_profile else {}
    stage = AddColumns("predict", target.predict, recorded, _PREDICTED)
    arrange: Any = _ranked if settings["rank"] else iter
    if target.waits_for_authors:
        arrange = partial(_by_author, target, stage)
        stage = AddColumns("predict", lambda rows: {}, recorded)  # It only records the settings.
    with Staging() as staging:
        if settings["plot"]:
            staging.reserve(settings["plot"]).write_bytes(_plot(target, data, settings["plot"]))
        job = open_job(data, [stage], settings, target.other_columns()[0])
        return deliver(texts, job, settings, arrange)


def _by_author(target: Target, stage: AddColumns, job: Job) -> list[pa.RecordBatch]:
    """Each of the job's posts with its author's answer or, with `per_user`, just each author."""
    if not target.settings["per_user"]:
        return [stage(Batch(as_batch(held_together(job)))).rows]

    def with_authors() -> Iterator[pa.RecordBatch]:
        for rows in job:
            job.drop_late(batch := Batch(rows).drop(no_author=flags(rows["user"].is_null())))
            yield batch.rows.select([n for n in READ_OF_AUTHORS if n in rows.schema.names])

    posts = held_together(with_authors())
    author = holdout.authors_of(posts)
    firsts = first_rows(author)
    own = {"user": whole(posts["user"]).take(firsts), "posts": np.bincount(author)}
    return [pa.record_batch(own | target.predict_authors(posts)).take(np.argsort(firsts))]


def plot_prediction(model: Model | PathLike, text: str, output: PathLike) -> None:
    """Draw how sure a model of coordinates is of where one text is from."""
    predict(model, text, plot=output)


def _as_data(texts: Texts) -> Data:
    if isinstance(texts, os.PathLike) or hasattr(texts, "columns"):
        return texts
    if isinstance(texts, Mapping):
        return pa.table(texts)
    items = [texts] if isinstance(texts, str) else list(texts)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return items
    valid = [encodable(item) if isinstance(item, str) else None for item in items]
    return pa.table({"text": pa.array(valid, STRING)})


def _plot(target: Target, rows: Any, output: PathLike) -> bytes:
    from ..report import maps
    from ..report.style import encode, styled

    kind = Path(output).suffix.lower()[1:]
    if not (isinstance(rows, pa.Table) and len(rows) == 1 and kind in ("png", "svg", "pdf")):
        raise TweetetlError("--plot draws exactly one text, to a .png, .svg or .pdf file.")
    target = type(target)(target.meta, target.arrays, {})  # With no minimum confidence.
    (answer,) = pa.table(target.predict(rows)).to_pylist()
    point, text = (answer["predicted_lat"], answer["predicted_lon"]), rows["text"][0].as_py()
    rows = pooled(rows, np.zeros(1, int)) if target.is_of_authors else rows
    cells, (chances,) = target.estimator.cell_probabilities(Posts(rows, target.tokeniser))
    with styled():
        figure = maps.confidence(
            *geometry.degrees(cells), chances, point, answer["radius_km"], text
        )
        return encode(figure, kind)


def _ranked(job: Job) -> list[pa.RecordBatch]:
    """The job's rows with each business's together, and a `rank` by predicted votes."""
    table = pa.Table.from_batches(list(job))
    if "business_id" not in table.schema.names:
        raise TweetetlError("--rank needs a business_id column.")
    names = labels(whole(table["business_id"])).fill_null("")
    business = pc.rank(names, tiebreaker="dense").to_numpy()
    order = np.lexsort((-holdout.column(table, "predicted_votes"), business))
    rank = pa.array(earlier_equals(business[order]) + 1)
    return table.take(order).append_column("rank", rank).to_batches()
