"""A Parquet dataset: a folder of parts from many workers, complete once it has its manifest."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import TweetetlError
from ..provenance import readable, to_json
from ..sources.finding import Finder
from ..sources.folders import DATASET_MARK
from ..sources.source import filesystem, is_url, open_path
from .files import ParquetWriter
from .staging import Staging


def reserve(name: str, staging: Staging, dataset: bool = True) -> str:
    """Return where to write what will become `name`: a temporary path, or a URL itself.

    A store behind a URL cannot swap folders in one step.
    """
    if is_url(name):
        system, inside = filesystem(name)
        if system.exists(inside):
            raise TweetetlError(f"{name} exists already. Remove it, or name another output.")
        return name
    return str(staging.reserve(name, dataset))


def create(folder: str) -> None:
    if is_url(folder):
        system, inside = filesystem(folder)
        system.makedirs(inside, exist_ok=True)
    else:
        Path(folder).mkdir()


def write_part(
    folder: str,
    number: int,
    parts: int,
    batches: Iterable[pa.RecordBatch],
    provenance: Mapping[str, Any],
) -> None:
    """Write batches as file `number` of the dataset's `parts`.

    It may run again after a worker dies. The same rows make the same bytes, so that is harmless.
    """
    path = f"{folder}/tweetetl-{number:06}-of-{parts:06}.parquet"
    with ParquetWriter(open_path(path, "wb")) as writer:
        for rows in batches:
            writer.write(rows)
        writer.finish({**provenance, "part": number, "parts": parts})


def write_manifest(path: str, manifest: Mapping[str, Any]) -> None:
    with open_path(path, "wb") as file:
        file.write(to_json(readable(manifest), 2) + b"\n")


def seal(folder: str, manifest: Mapping[str, Any]) -> None:
    write_manifest(f"{folder}/{DATASET_MARK}", manifest)


def read_back(name: str) -> pa.Table:
    """Read a Parquet file or dataset of ours. Python opens it: Arrow takes only UTF-8 names."""
    import pyarrow.parquet as pq

    tables = []
    with ExitStack() as cleanup:
        for source in Finder(cleanup).find([name]):
            with source.raw() as file:
                tables.append(pq.ParquetFile(file).read())
    return pa.concat_tables(tables)
