"""Read labelled rows for training or scoring, with the same accounting as any other job."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ..errors import TweetetlError, TweetetlWarning
from ..formats.layouts.names import listing
from ..formats.layouts.roles import PROFILE
from ..models import holdout
from ..models.authors.pooling import NO_PROFILES
from ..models.posts import held_together
from ..models.targets import Target
from ..options.types import Data
from ..records import FROM_CLEAN, FROM_TEXT, INFERRED, Batch
from ..stages.position import is_inferred
from .jobs import AddColumns, open_job


@dataclass(frozen=True)
class _Labelling:
    """A stage that drops the rows with no label, and adds the keys of the others."""

    keep_labelled: Callable[[Batch], Batch]
    needs: tuple[str, ...]
    refused: Mapping[str, Sequence[str]]  # The sources of positions that give no label, by reason.
    settings: dict[str, Any] = field(default_factory=dict)
    ignores: Sequence[str] = ()
    name = "labels"

    def __call__(self, batch: Batch) -> Batch:
        batch = batch.drop(**{why: is_inferred(batch.rows, of) for why, of in self.refused.items()})
        batch = self.keep_labelled(batch)
        return batch.assign(**holdout.key_columns(batch.rows))


class Examples:
    """The batches of `data` that have the target's label, after any more `stages`. Iterate once.

    A place that `locate` read from the text is no label. With `to_score`, no inferred one is.
    Afterwards `split` names the split and side that they came from, if any.
    """

    def __init__(
        self, data: Data, target: Target, *stages: AddColumns, to_score: bool = False
    ) -> None:
        spellings, required = target.other_columns()
        refused = {"inferred_position": INFERRED} if to_score else {"position_from_text": FROM_TEXT}
        refused = refused if target.is_a_place else {}
        settings, unread = {"use_profile": target.uses_profile}, () if to_score else FROM_CLEAN
        labelling = _Labelling(target.labelled, target.needs, refused, settings, unread)
        self._job = open_job(data, [labelling, *stages], target.settings, spellings)
        self.split: dict[str, Any] = {}
        problems = [
            f"{one.source.name} has no such column of {role}. Name one with {flag}. "
            + listing(one.table.columns)
            for one in self._job.inputs
            for role, flag in required.items()
            if role not in one.mapping.extras
        ]
        if {(one.table.provenance or {}).get("side") for one in self._job.inputs} >= {
            "train",
            "test",
        }:
            problems.append("That is both sides of a split. Name train.parquet or test.parquet.")
        if target.uses_profile and set(PROFILE).isdisjoint(self._job.inputs[0].schema):
            problems.append(NO_PROFILES)
        if problems:
            self._job.close()
            raise TweetetlError(problems[0])

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with self._job as job:
            yield from job
            job.finish()
        stored = job.inputs[0].table.provenance or {}
        self.split = {key: stored[key] for key in ("split_id", "side") if key in stored}
        if job.ledger.dropped:
            message = f"Rows left out: {job.ledger.describe_drops()}."
            warnings.warn(message, TweetetlWarning, stacklevel=3)

    def table(self) -> pa.Table:
        return held_together(self)
