"""Read a split that `run` or `split` wrote to a folder."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import TweetetlError
from ..formats.sources.folders import EARLIER_SIDES
from ..formats.sources.source import is_url
from ..formats.writers.datasets import read_back
from ..options.types import PathLike
from ..records import public
from ..runners.job import Job
from ..runners.ledger import Manifest
from ..runners.splitting import MANIFEST, SIDES
from ..stages.base import Step
from ..stages.sides import KnownSides, SideKeys
from .jobs import AddColumns, gather


def files_of_split(folder: PathLike) -> list[str]:
    return [f"{folder}/{name}" for name in (MANIFEST, *(f"{side}.parquet" for side in SIDES))]


def open_side(folder: PathLike, side: str, steps: Sequence[Step] = ()) -> Job:
    """A job on the rows of "train" or "test", of which there may be none."""
    return Job(f"{folder}/{side}.parquet", steps, {"allow_empty": True})


def stored_split(folder: PathLike) -> tuple[Manifest, list[str]]:
    """A split's manifest, and its columns. Raises unless both sides are from one run."""
    if not isinstance(folder, str | os.PathLike):
        raise TweetetlError(
            "Name the folder of a split. To write one, give run or split an output."
        )
    if not is_url(folder) and not Path(folder, "train.parquet").exists():
        raise TweetetlError(f"{folder} has no train.parquet. Name a folder from run or split.")
    stored: list[dict[str, Any]] = []
    for side in SIDES:
        with open_side(folder, side) as job:
            stored.append(job.inputs[0].table.provenance or {})
    _require_one_run(folder, stored)
    require_ours(folder, stored[0])
    return stored[0], list(job.inputs[0].schema)


def require_ours(folder: PathLike, manifest: Manifest) -> None:
    if "split_id" not in manifest:
        raise TweetetlError(f"The files in {folder} were not written by run or split.")


def _require_one_run(folder: PathLike, stored: Sequence[Manifest]) -> None:
    if stored[0].get("split_id") != stored[1].get("split_id"):
        raise TweetetlError(
            f"The train and test files in {folder} are from different runs. Split again."
        )


def read_sides(
    folder: PathLike,
    digest: Callable[[str, pa.RecordBatch], pa.RecordBatch] = lambda side, rows: public(rows),
    *stages: AddColumns,
) -> tuple[list[pa.Table], Manifest]:
    """A split's train and test tables, each batch through `digest`, and its manifest."""
    tables, stored = [], []
    for side in SIDES:
        with open_side(folder, side, stages) as job:
            batches = [digest(side, rows) for rows in job]
        if not job.ledger.kept:
            raise TweetetlError(f"The {side} set in {folder} has no rows.")
        tables.append(pa.Table.from_batches(batches))
        stored.append(job.inputs[0].table.provenance or {})
    _require_one_run(folder, stored)
    return tables, stored[0]


def known_sides(folder: PathLike, scheduler: str | None) -> tuple[KnownSides, Manifest]:
    """The side of each author and text in a split, and in those that it was made like."""
    manifest, _ = stored_split(folder)
    tables = []
    for side in SIDES:
        with open_side(folder, side, [SideKeys(is_test=side == "test")]) as job:
            tables.append(gather(job, pa.concat_tables, scheduler))
    if "like" in manifest["settings"]["split"]:
        if not is_url(folder) and not Path(folder, EARLIER_SIDES).exists():
            raise TweetetlError(f"{folder} has lost its {EARLIER_SIDES}, which --like needs.")
        tables.append(read_back(f"{folder}/{EARLIER_SIDES}"))
    return KnownSides.of(pa.concat_tables(tables), manifest["split_id"]), manifest
