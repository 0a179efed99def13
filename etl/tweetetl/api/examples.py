"""Read labelled rows for training or scoring, with the same accounting as any other job."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ..arrays import flags
from ..errors import TweetetlWarning
from ..formats.options import Reading
from ..formats.reading import Data
from ..models import holdout
from ..records import Batch
from ..runners.job import Job
from ..stages.position import faults

_NEEDS = {"city": ("text", "city"), "coordinates": ("text", "lat")}


@dataclass(frozen=True)
class Adding:
    """A stage that adds columns."""

    name: str
    columns: Callable[[pa.RecordBatch], Mapping[str, pa.Array]]
    settings: dict[str, Any] = field(default_factory=dict)
    needs: tuple[str, ...] = ("text",)

    def __call__(self, batch: Batch) -> Batch:
        return batch.assign(**self.columns(batch.rows))


@dataclass(frozen=True)
class _Labelled:
    target: str
    needs: tuple[str, ...]
    name = "labels"
    settings: dict[str, Any] = field(default_factory=dict)

    def __call__(self, batch: Batch) -> Batch:
        if self.target == "coordinates":
            batch = batch.drop(**faults(batch.rows))
        else:
            batch = batch.drop(no_label=flags(batch.rows["city"].is_null()))
        return batch.assign(**holdout.with_keys(batch.rows))


class Examples:
    """Iterate once. Afterwards `split` names the split and side that the rows came from, if any."""

    def __init__(self, data: Data, target: str, reading: Reading, *more: Adding) -> None:
        self._job = Job(data, [_Labelled(target, _NEEDS[target]), *more], reading)
        self.split: dict[str, Any] = {}

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with self._job as job:
            yield from job
            job.finish()
        self.split = split_of(job.inputs[0].table.provenance)
        if dropped := job.ledger.dropped:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
            warnings.warn(f"Rows left out: {reasons}.", TweetetlWarning, stacklevel=3)

    def table(self) -> pa.Table:
        return pa.Table.from_batches(list(self))


def split_of(provenance: Mapping[str, Any] | None) -> dict[str, Any]:
    return {key: value for key, value in (provenance or {}).items() if key in ("split_id", "side")}
