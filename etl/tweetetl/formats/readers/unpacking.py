"""Limits on what a Parquet file, an Arrow file or a workbook unpacks to.

Only what is both large and packed far more tightly than posts can be is refused.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, bytes_of, flags
from ...errors import TweetetlError
from ..sources.blocks import BLOCK_BYTES, MAX_RECORD_BYTES
from ..sources.source import PIPE, Source

BATCH_BYTES = 32 << 20
MAX_UNPACKED_BYTES = 256 << 20
MAX_PART_RATIO, MAX_FILE_RATIO = 200, 1000
VALUE_BYTES = 8  # What any value counts as, besides its text.
_ADVICE = "Is it a file of tweets? If so, save it as CSV or JSON lines."


def check_part(source: Source, unpacked: int, stored: int) -> None:
    """Refuse a part of a file that a library might unpack all at once."""
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_PART_RATIO * stored):
        raise TweetetlError(
            f"{source.name} has a part that unpacks to over the limit of "
            f"{MAX_UNPACKED_BYTES >> 20} MB and {MAX_PART_RATIO} times its stored size. {_ADVICE}"
        )


def blocks(source: Source) -> Iterator[bytes]:
    """The contents of a source that is to be held in memory, and may be compressed."""
    size = 0
    for block in source.blocks(BLOCK_BYTES):
        check_part(source, size := size + len(block), source.size)
        yield block


def most_for(source: Source) -> int:
    """How many bytes of values a file may give in all."""
    return max(MAX_UNPACKED_BYTES, MAX_FILE_RATIO * source.size)


def check_file(source: Source, unpacked: float) -> None:
    if unpacked > most_for(source) and source.path != PIPE:
        raise TweetetlError(
            f"{source.name} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB and "
            f"{MAX_FILE_RATIO:,} times its size. {_ADVICE}"
        )


def check_cell(source: Source, size: float) -> None:
    if size > MAX_RECORD_BYTES:
        raise TweetetlError(
            f"{source.name} has a cell over the limit of {MAX_RECORD_BYTES >> 20} MB. "
            "Is it a file of tweets?"
        )


def bounded(
    source: Source, batches: Iterable[pa.RecordBatch], most_rows: int
) -> Iterator[pa.RecordBatch]:
    """Divide batches by rows, and by the bytes that they will take once repeats are written out."""
    total = 0
    for batch in batches:
        for start in range(0, len(batch) or 1, most_rows):
            rows = batch.slice(start, most_rows)
            sizes = np.zeros(len(rows), np.int64)
            for cells in map(cell_sizes, rows.columns):
                check_cell(source, cells.max(initial=0))
                sizes += cells
            check_file(source, total := total + (size := int(sizes.sum())))
            if size <= BATCH_BYTES:
                yield rows
                continue
            cuts = np.flatnonzero(np.diff(sizes.cumsum() // BATCH_BYTES)) + 1
            yield from (rows[a:b] for a, b in pairwise([0, *cuts.tolist(), len(rows)]))


def cell_sizes(column: pa.Array) -> Ints:
    """About how many bytes each cell takes when it shares none with another."""
    kind, least = column.type, np.full(len(column), VALUE_BYTES, np.int64)
    if not len(column):
        return least
    if isinstance(column, pa.ExtensionArray):
        return cell_sizes(column.storage)
    if pa.types.is_dictionary(kind):
        sizes = pa.array(cell_sizes(column.dictionary)).take(column.indices)
        return sizes.fill_null(VALUE_BYTES).to_numpy()
    if pa.types.is_struct(kind):
        return sum(map(cell_sizes, column.flatten()), least)
    if isinstance(column, pa.ListArray | pa.LargeListArray):
        bounds = column.offsets.to_numpy()
        inner = cell_sizes(column.values[bounds[0] : bounds[-1]])
        return least + np.diff(np.concatenate([[0], inner.cumsum()])[bounds - bounds[0]])
    if kind in (pa.string_view(), pa.binary_view()):  # Each view starts with its length.
        views = np.frombuffer(column.buffers()[1], np.int32, 4 * (column.offset + len(column)))
        return least + views[4 * column.offset :: 4] * flags(column.is_valid())
    if kind in (pa.string(), pa.binary()):
        return least + np.diff(bytes_of(column)[1])
    if kind in (pa.large_string(), pa.large_binary()):
        return least + pc.binary_length(column).fill_null(0).to_numpy()
    return np.maximum(least, column.nbytes // len(column))
