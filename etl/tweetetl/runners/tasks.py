"""The functions that Dask workers run for `cluster.py`.

Each is pure or repeatable, so Dask can run it again if a worker is lost.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..arrays import Keys, scramble
from ..errors import TweetetlError
from ..formats.inputs import Input
from ..formats.parsing import PositionFilter
from ..formats.writers import datasets
from ..records import ORIGIN, Batch, Dropped, public, sources_of
from ..stages.base import Quota, Survey
from ..stages.quotas import QuotaCounter
from ..stages.shared_points import points_and_authors
from ..stages.split import Census, Plan, Split
from . import gathering, local, splitting
from .ledger import Ledger, Manifest
from .local import Route
from .rejects import rejects_of


class Part(NamedTuple):
    """One worker's share of a job: its kept rows, its counts, and its dropped rows.

    `rejects` is None unless the user wants the dropped rows saved.
    """

    batches: list[pa.Table]
    ledger: Ledger
    rejects: tuple[Dropped, ...] | None

    def rows(self) -> Iterator[pa.RecordBatch]:
        for table in self.batches:
            yield from table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]


def _apply(part: Part, batches: Iterable[Batch]) -> Part:
    """Return a part whose rows are those of `batches`, with their drops added to its counts."""
    tables, ledger, rejects = [], Ledger(), part.rejects
    ledger.add(part.ledger)
    for batch in batches:
        ledger.count_drops(batch)
        tables.append(pa.table(batch.rows))
        if rejects is not None:
            rejects += batch.dropped
    ledger.kept = sum(map(len, tables))
    return Part(tables, ledger, rejects)


def read(inputs: Sequence[Input], position_filter: PositionFilter, stages: Route) -> Part:
    """Parse some inputs, and apply the stages that come before the first quota or survey."""
    done = local.read(inputs, position_filter, stages, local.run_serially)
    return _apply(
        Part([], Ledger(), () if stages.keep_rejects else None), (one.batch for one in done)
    )


def _scatter(keys: Keys, columns: Keys, buckets: int) -> list[Keys]:
    """Divide the columns of a 2-D array among buckets, by the hash of each one's key."""
    bucket = scramble(keys) % np.uint64(buckets)
    return [columns[:, bucket == number] for number in range(buckets)]


def scatter_keys(part: Part, quota: Quota, buckets: int) -> list[Keys]:
    """For each bucket, return the quota's keys that go to it, with their input and row numbers."""
    keys = np.concatenate([quota.keys(rows) for rows in part.rows()])
    inputs = np.concatenate([sources_of(rows[ORIGIN].to_numpy()) for rows in part.rows()])
    columns = np.stack([keys, inputs.astype(np.uint64), np.arange(len(keys), dtype=np.uint64)])
    return _scatter(keys[keys != 0], columns[:, keys != 0], buckets)


def rows_over_quota(quota: Quota, pieces: Sequence[Keys]) -> list[Keys]:
    """Given one bucket's keys from each part, return each part's rows that are past the limit."""
    seen = QuotaCounter(quota)
    return [rows[seen.over(keys, inputs.astype(np.int64))] for keys, inputs, rows in pieces]


def apply_quota(part: Part, reason: str, verdicts: Sequence[Keys], stages: Route) -> Part:
    """Drop the rows whose numbers are in `verdicts`, then apply the next stages."""
    over = np.zeros(part.ledger.kept, bool)
    over[np.concatenate(verdicts)] = True
    masks = np.split(over, np.cumsum([len(table) for table in part.batches])[:-1])
    pairs = zip(part.rows(), masks, strict=True)
    limited = (Batch(rows).drop(**{reason: mask}) for rows, mask in pairs)
    return _apply(part, (stages.advance(batch).batch for batch in limited))


def evidence(part: Part, survey: Survey) -> list[Any]:
    """Return the survey's summary of each batch in a part."""
    return [survey.evidence(rows) for rows in part.rows()]


def verdict(survey: Survey, parts: Sequence[list[Any]]) -> Callable[[Batch], Batch]:
    """From the summaries of every part, return the function that the survey applies to a batch."""
    return survey.verdict([one for found in parts for one in found if one is not None])


def apply_survey(
    part: Part, found: list[Any], decide: Callable[[Batch], Batch], stages: Route
) -> Part:
    """Apply `decide` to each batch that has a summary in `found`, then apply the next stages."""
    pairs = zip(map(Batch, part.rows()), found, strict=True)
    decided = (batch if one is None else decide(batch) for batch, one in pairs)
    return _apply(part, (stages.advance(batch).batch for batch in decided))


def scatter_points(part: Part, buckets: int) -> list[Keys]:
    """Divide a part's (point, author) pairs among buckets, by point."""
    found = np.concatenate([points_and_authors(rows) for rows in part.rows()], axis=1)
    return _scatter(found[0], found, buckets)


def rejects(part: Part, names: pa.Array) -> pa.RecordBatch:
    return rejects_of(part.rejects or (), names)


def write(
    part: Part, folder: str, number: int, parts: int, provenance: Manifest, plan: Plan | None
) -> None:
    """Write a part as file `number` of a Parquet dataset. With a `plan`, only one side's rows."""
    rows = (
        public(splitting.sides_of(rows, plan)[provenance["side"]] if plan else rows)
        for rows in part.rows()
    )
    try:
        datasets.write_part(folder, number, parts, rows, provenance)
    except OSError as error:
        raise TweetetlError(
            f"A worker cannot write the output: {error}. Is the path shared?"
        ) from error


def census(part: Part, split: Split) -> Census:
    """Count a part's rows in each of the split's groups."""
    return split.census(pa.concat_batches(list(part.rows())))


def withheld(part: Part, plan: Plan) -> Batch:
    """Return an empty batch that has, as dropped, the part's rows that go on neither side."""
    batch = plan.withhold(pa.concat_batches(list(part.rows()))).compact(part.rejects is not None)
    return Batch(pa.record_batch({}), batch.dropped)


def gather(part: Part, merge: gathering.Merge) -> pa.Table:
    return gathering.gather(part.rows(), merge)
