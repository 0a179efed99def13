"""What the public functions share: start a job from their options, and hand over its rows."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import pyarrow as pa

from ..errors import TweetetlError, require_extra
from ..formats.layouts.names import Aliases
from ..formats.provenance import pack
from ..formats.writers.files import ArrowWriter, write_table
from ..formats.writers.staging import STANDARD_OUTPUT, Staging
from ..options import Settings, declared, pick, resolve
from ..options.pipeline import Running
from ..options.types import Data, PathLike
from ..records import ORIGIN, Batch, lines_of, public
from ..runners import gathering
from ..runners.job import Job
from ..stages.base import Step

# An Arrow table for an Arrow table, or else a DataFrame. Where an output is named, the counts.
Result: TypeAlias = Any


@dataclass(frozen=True)
class AddColumns:
    """A stage that adds columns, in place of an earlier run's, whose names match `replaces`.

    A user's own column with one of the new names is kept, as `source_NAME`.
    """

    name: str
    columns: Callable[[pa.Table], Mapping[str, pa.Array]]
    settings: dict[str, Any] = field(default_factory=dict)
    replaces: str = ""
    needs = ("text",)

    def __call__(self, batch: Batch) -> Batch:
        added, names = self.columns(pa.table(batch.rows)), batch.rows.schema.names
        matching = [name for name in names if re.fullmatch(self.replaces, name)]
        if any(name.startswith("predicted_") for name in matching):
            return batch.without(*matching).assign(**added)
        own = {name: f"source_{name}" for name in matching if name in added}
        return replace(batch, rows=batch.rows.rename_columns(own)).assign(**added)


def settings_of(options: Mapping[str, Any], group: Any, *inputs: object) -> Settings:
    """The value of each of a group's options, checked by `protect_inputs`."""
    settings = resolve(options, group)
    protect_inputs(settings, group, *inputs)
    return settings


def protect_inputs(settings: Settings, group: Any, *inputs: object) -> None:
    """Raises if one of a group's options would write over `inputs`, or over another's file."""
    options, paths = declared(group), str | os.PathLike
    named = [settings.get(name) for name, one in options.items() if one.is_path and not one.writes]
    lists = (one if isinstance(one, list | tuple) else [one] for one in (*inputs, *named))
    staging = Staging(os.fspath(one) for some in lists for one in some if isinstance(one, paths))
    for name, option in options.items():
        if option.writes and isinstance(settings[name], paths):
            staging.check(settings[name])


def open_job(
    data: Data, steps: Sequence[Step], settings: Settings, more: Aliases | None = None
) -> Job:
    """`more` has the spellings of columns to read beside the record's."""
    return Job(data, steps, pick(settings, Running), settings.get("rejects"), more)


def _cluster() -> Any:
    """The cluster runner's module, which is slow to import and may not be installed."""
    require_extra("distributed", "cluster", "--scheduler")
    from ..runners import cluster

    return cluster


def on_cluster(output: PathLike | None) -> Any:
    """That module, for a job whose workers write their rows to `output`."""
    if output in (None, "-"):
        raise TweetetlError("With --scheduler, name an output with -o.")
    return _cluster()


def gather(job: Job, merge: gathering.Merge, scheduler: str | None) -> pa.Table:
    """Run the job, here or on Dask, and merge its rows into one table."""
    if not scheduler:
        return gathering.gather(job, merge)
    return _cluster().gather(job, merge, scheduler)


def deliver(
    data: Data,
    job: Job,
    settings: Settings,
    arrange: Callable[[Job], Iterable[pa.RecordBatch]] = iter,
) -> Result:
    """Run the job into `settings["output"]` and give the counts or, with none, give the rows."""
    output = settings["output"]
    with job:
        if settings["scheduler"]:
            return on_cluster(output).to_dataset(job, output, settings["scheduler"])
        if (writer := writer_for(job, output, settings["to"])) is None:
            batches = [public(rows, with_origins=True) for rows in arrange(job)]
            return as_callers_table(data, pa.Table.from_batches(batches), job.finish())
        for rows in arrange(job):
            writer.write(public(rows))
        writer.finish(manifest := job.finish())
        return manifest


def writer_for(job: Job, output: Any, to: str | None) -> Any:
    """For a path; "-" for standard output; or anything with a writer's `write` and `finish`.

    With no output, there is no writer either.
    """
    if output is None and to:
        raise TweetetlError("--to is the format of an output. Name one.")
    if not isinstance(output, str | os.PathLike):
        return output
    if output == "-" and to in (None, "arrow"):  # Its end mark tells a cut stream from a whole one.
        return job.enter_context(ArrowWriter(os.fdopen(os.dup(sys.stdout.fileno()), "wb")))
    return job.writer(STANDARD_OUTPUT if output == "-" else output, to)


def deliver_table(data: Data, table: pa.Table, output: Any) -> Result:
    """Give a finished table back or, if there is an `output`, write it there."""
    if output is None:
        return as_callers_table(data, table)
    if not isinstance(output, str | os.PathLike):
        return output.write(table)
    with Staging() as staging:
        return write_table(table, output, staging)


def as_callers_table(
    data: object, table: pa.Table, manifest: dict[str, Any] | None = None
) -> Result:
    """The table as the caller's kind: Arrow for Arrow, otherwise a DataFrame, with the counts.

    Where `data` is pandas' and the rows still have their origins, each keeps its index label.
    """
    origins = table[ORIGIN].to_numpy() if ORIGIN in table.column_names else None
    table = public(table)
    if isinstance(data, pa.Table):
        return table.replace_schema_metadata(manifest and pack(manifest))
    import pandas as pd

    # As Python lists, tags would cost more to convert than the whole job takes.
    frame = table.to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_list(kind) else None
    )
    if origins is not None and isinstance(data, pd.DataFrame | pd.Series):
        frame.index = data.index.take(lines_of(origins) - 1)
    if manifest:
        frame.attrs["tweetetl"] = manifest
    return frame
