"""Read Parquet in batches that fit in memory. Arrow's reader counts only rows."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import IO, Any

import pyarrow as pa

from ..sources.source import Source
from . import unpacking
from .arrow_types import generalised
from .unpacking import (
    VALUE_BYTES,
    bounded,
    cell_sizes,
    check_cell,
    check_file,
    check_part,
    most_for,
)

_BUFFER_BYTES = 1 << 18  # With none, a whole row group is read at once.
# A text that is stored as a change to the one before may be any length. Allow each this much.
_DELTA_BYTES = 1 << 19
_FIRST_ROWS, _COUNTED_ROWS = 1 << 8, 1 << 16


class Reader:
    """Reads some columns. A row group's metadata and dictionaries say how wide its rows may be."""

    def __init__(self, source: Source, file: IO[bytes], names: Sequence[str]) -> None:
        import pyarrow.parquet as pq

        self._open = partial(
            pq.ParquetFile,
            file,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        self._source, self._names, self._file = source, names, self._open()
        self.metadata = self._file.metadata
        paths = self._file.reader.column_paths
        self._leaves = [at for at, path in enumerate(paths) if path[0] in names]
        self._coded = self._open(metadata=self.metadata, read_dictionary=self._leaves).reader

    def batches(self, size: int, enough: float) -> Iterator[pa.RecordBatch]:
        """Yield about `size` rows at a time, or fewer, from row groups that hold `enough` rows."""
        steps, rows, total = [], 0, 0
        for number in range(self.metadata.num_row_groups):
            if rows >= enough:
                break
            group = self.metadata.row_group(number)
            chunks = {leaf: group.column(leaf) for leaf in self._leaves}
            total += sum(map(_unpacked, chunks.values()))
            check_file(self._source, total)
            width = self._width(number, chunks, max(group.num_rows, 1))
            steps.append(min(size, int(2 * unpacking.BATCH_BYTES / (width + 1)) or 1))
            rows += group.num_rows
        for step, groups in groupby(range(len(steps)), steps.__getitem__):
            found = self._file.iter_batches(step, list(groups), self._names)
            yield from found if step == size else _joined(found, size)

    def _width(self, group: int, chunks: dict[int, Any], rows: int) -> float:
        """How many bytes a row may take, if each value is the longest in its dictionary."""
        for chunk in chunks.values():
            check_part(self._source, _unpacked(chunk, rows), chunk.total_compressed_size)
            check_cell(self._source, _unpacked(chunk) / rows)
        width = sum(map(_unpacked, chunks.values())) / rows
        for leaf, chunk in chunks.items():
            longest = chunk.total_uncompressed_size
            if chunk.physical_type != "BYTE_ARRAY":
                longest = self.metadata.schema.column(leaf).length
            elif "DELTA_BYTE_ARRAY" in chunk.encodings:
                longest = min(longest, _DELTA_BYTES)
            elif not any("DICTIONARY" in name for name in chunk.encodings):
                continue
            elif longest * chunk.num_values > unpacking.BATCH_BYTES:
                longest = self._look_at_dictionary(group, leaf, chunk.num_values, rows)
            width += max(longest, 0) * chunk.num_values / rows
        return width

    def _look_at_dictionary(self, group: int, leaf: int, values: int, rows: int) -> int:
        """Return the size of the longest entry. If it could break a limit, count its uses first."""
        read = partial(self._coded.iter_batches, row_groups=[group], column_indices=[leaf])
        starts = (batch.column(0) for batch in read(_FIRST_ROWS, use_threads=False))
        longest = next(filter(None, map(_longest_entry, starts)), 0)  # It comes with a first use.
        in_one_list = longest * (values - rows + 1)
        if longest * values > most_for(self._source) or in_one_list > unpacking.MAX_UNPACKED_BYTES:
            deque(bounded(self._source, read(_COUNTED_ROWS), _COUNTED_ROWS), maxlen=0)
        return longest


def _unpacked(chunk: Any, streamed: int = 0) -> int:
    """The least that a column of a row group unpacks to, leaving out `streamed` of its values."""
    return max(chunk.total_uncompressed_size, VALUE_BYTES * (chunk.num_values - streamed))


def _longest_entry(column: pa.Array) -> int:
    """The size of the longest text in the dictionary of a column that has one leaf."""
    if isinstance(column, pa.ExtensionArray):
        return _longest_entry(column.storage)
    if pa.types.is_dictionary(column.type):
        return int(cell_sizes(column.dictionary).max(initial=0))
    if pa.types.is_struct(column.type):
        return _longest_entry(column.field(0))
    return _longest_entry(column.values) if pa.types.is_nested(column.type) else 0


def _joined(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Join batches that were read a few rows at a time, as their rows are seldom that wide."""
    held: list[pa.RecordBatch] = []
    rows = used = 0
    for batch in map(generalised, batches):
        if held and (rows + len(batch) > size or used > unpacking.BATCH_BYTES):
            yield pa.concat_batches(held)
            held, rows, used = [], 0, 0
        held.append(batch)
        rows, used = rows + len(batch), used + batch.get_total_buffer_size()
    if held:
        yield pa.concat_batches(held)
