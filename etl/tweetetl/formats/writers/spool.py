"""Hold batches for a second pass: in memory if they are few, or else in a scratch file."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

_MEMORY_BYTES = 24 << 20


class Spool:
    """`add` batches, `close`, then iterate. Without a `scratch` path, all stay in memory."""

    def __init__(self, scratch: Path | None) -> None:
        self._scratch = scratch
        self._held: deque[pa.RecordBatch] = deque()
        self._bytes = 0
        self._file: pa.NativeFile | None = None

    def add(self, rows: pa.RecordBatch) -> None:
        self._bytes += rows.get_total_buffer_size()
        self._held.append(rows)
        if self._scratch is None or self._bytes <= _MEMORY_BYTES:
            return
        if self._file is None:
            self._file = pa.OSFile(os.fsencode(self._scratch), "wb")
            self._stream = pa.ipc.new_stream(self._file, rows.schema)
        while self._held:
            self._stream.write_batch(self._held.popleft())

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the batches in order, and keep them."""
        yield from self._held
        if self._scratch and self._file is not None:
            with pa.OSFile(os.fsencode(self._scratch)) as file:
                yield from pa.ipc.open_stream(file)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        """Yield the batches in order, for the last time: each is freed after use."""
        while self._held:
            yield self._held.popleft()
        yield from self.batches()
        if self._scratch and self._file is not None:
            self._scratch.unlink()
