"""Find what an Arrow file or stream unpacks to, before pyarrow unpacks a whole batch of it.

pyarrow does not tell. The sizes are in the FlatBuffers of Arrow's File.fbs and Message.fbs.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from ..sources.source import ARROW_STREAM, Source
from .unpacking import VALUE_BYTES, check_file, check_part

_DICTIONARY, _BATCH = 2, 3  # Kinds of message.


class _Table(NamedTuple):
    """A table in a FlatBuffer, whose fields are known by their numbers."""

    data: bytes
    at: int

    @classmethod
    def root(cls, data: bytes) -> "_Table":
        return cls(data, struct.unpack_from("<I", data)[0])

    def _read(self, kind: str, at: int) -> int:
        return struct.unpack_from(kind, self.data, at)[0]

    def place(self, field: int) -> int:
        """Where a field is, or 0 if it is absent."""
        index, entry = self.at - self._read("<i", self.at), 4 + 2 * field
        offset = self._read("<H", index + entry) if entry < self._read("<H", index) else 0
        return offset and self.at + offset

    def number(self, field: int, kind: str) -> int:
        return (at := self.place(field)) and self._read(kind, at)

    def table(self, field: int) -> "_Table":
        return _Table(self.data, self.place(field) + self.number(field, "<I"))

    def structs(self, field: int, kind: str) -> Iterator[Any]:
        at = self.table(field).at
        size = at and self._read("<I", at) * struct.calcsize(kind)
        return struct.iter_unpack(kind, self.data[at + 4 : at + 4 + size])


def check_messages(source: Source, file: IO[bytes]) -> None:
    """Refuse a file that is over the limits. One that is damaged is left for pyarrow to report."""
    total = 0
    with suppress(struct.error, ValueError, OverflowError, OSError):
        for message, body in _messages(file):
            if (kind := message.number(1, "B")) in (_DICTIONARY, _BATCH):
                batch = message.table(2) if kind == _BATCH else message.table(2).table(1)
                unpacked = _unpacked(batch, file, body)
                check_part(source, unpacked, message.number(3, "<q"))
                check_file(source, total := total + unpacked)


def _unpacked(batch: _Table, file: IO[bytes], body: int) -> int:
    """The size of a batch. A column of nulls or of runs may have any length, and no bytes."""
    size = 0
    for offset, length in batch.structs(2, "<qq"):
        if length and batch.place(3):  # It is compressed, and starts with its full size.
            file.seek(body + offset)
            length = max(length, *struct.unpack("<q", file.read(8)))
        size += length
    return max(size, VALUE_BYTES * max((n for n, _ in batch.structs(1, "<qq")), default=0))


def _messages(file: IO[bytes]) -> Iterator[tuple[_Table, int]]:
    """Each message's header, and where its body starts."""
    end = file.seek(0, os.SEEK_END)

    def read(at: int, size: int) -> bytes:
        file.seek(at)
        return file.read(max(min(size, end - at), 0))

    def message(at: int) -> tuple[_Table, int]:
        at += 4 * (read(at, 4) == ARROW_STREAM)
        (size,) = struct.unpack("<I", read(at, 4))
        return _Table.root(read(at + 4, size)), at + 4 + size

    if read(0, 6) == b"ARROW1":
        (size,) = struct.unpack("<I", read(end - 10, 4))
        footer = _Table.root(read(end - 10 - size, size))
        places = [block[0] for field in (2, 3) for block in footer.structs(field, "<qqq")]
        yield from map(message, sorted(places))
    elif read(0, 4) == ARROW_STREAM:
        at = 0
        while True:  # The mark at the end has no header, which raises.
            yield (found := message(at))
            at = found[1] + found[0].number(3, "<Q")
