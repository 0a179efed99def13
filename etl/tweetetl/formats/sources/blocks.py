"""Cut a text file into blocks of whole records, which workers can parse independently.

A block of a plain file is only a range of bytes, which the worker that parses it reads for itself.
"""

import codecs
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa

from ...arrays import Bytes
from ...errors import TweetetlError
from .decoding import is_utf8, utf8_blocks
from .source import Source, codec_of

BLOCK_BYTES = 16 << 20
MAX_RECORD_BYTES = 16 << 20
_BLOCK_LINES = 42_000
_LEAST_BYTES, _LEAST_BLOCKS = 4 << 20, 6
GLIMPSE_BYTES = 1 << 16

Block = Callable[[], Bytes]  # Gives UTF-8 that ends with a newline.


class Ends:
    """Finds the offset at which a record ends, or 0 if it cannot. Here, a record is a line."""

    def __init__(self, newline: bytes) -> None:
        self.newline = newline

    def any_in(self, glimpse: bytes) -> int:
        """Return the end of some record, in bytes taken from anywhere in a file."""
        return glimpse.find(self.newline) + 1

    def last_in(self, block: bytes) -> int:
        """Return the end of the last whole record, in bytes that start at a record."""
        return block.rfind(self.newline) + 1


class _File:
    """The unread part of a plain UTF-8 file. Lines added after it is opened are not read."""

    def __init__(self, source: Source, file: IO[bytes]) -> None:
        self._source, self._file = source, file
        self._found, self._at = os.fstat(file.fileno()), 0
        self._at = len(codecs.BOM_UTF8) if self.peek(0, 3) == codecs.BOM_UTF8 else 0

    def left(self, most: int) -> int:
        return min(self._found.st_size - self._at, most)

    def peek(self, start: int, size: int) -> bytes:
        size = max(self.left(start + size) - start, 0)
        return _range(self._source, self._file, self._found, self._at + start, size).tobytes()

    def take(self, size: int) -> Callable[[], Bytes]:
        self._at += size
        self._source.done = self._at / max(self._found.st_size, 1)
        return partial(_read, self._source, self._found, self._at - size, size)


def _read(source: Source, found: os.stat_result, start: int, size: int) -> Bytes:
    with source.raw() as file:
        return _range(source, file, found, start, size)


def _range(source: Source, file: IO[bytes], found: os.stat_result, start: int, size: int) -> Bytes:
    """Read `size` bytes from `start`. Raises if the file is no longer the one `found` describes."""
    data = np.empty(size, np.uint8)
    file.seek(start)
    short = file.readinto(data) < size  # type: ignore[attr-defined]
    if short or not os.path.samestat(found, os.fstat(file.fileno())):
        raise TweetetlError(f"{source.name} changed while it was being read.")
    return data


class _Stream:
    """The unread part of a source that must be unpacked, decoded or fetched in order."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._held = chunks, bytearray()

    def left(self, most: int) -> int:
        while len(self._held) < most and (chunk := next(self._chunks, None)) is not None:
            self._held += chunk
        return min(len(self._held), most)

    def peek(self, start: int, size: int) -> bytes:
        stop = self.left(start + size)
        return bytes(memoryview(self._held)[start:stop])

    def take(self, size: int) -> Callable[[], Bytes]:
        taken, self._held = self._held, self._held[size:]
        # As an array, it reaches a worker process without being pickled.
        return partial(np.asarray, np.frombuffer(taken, np.uint8, size))


def record_blocks(source: Source, encoding: str, ends: Ends, skip: int = 0) -> Iterator[Block]:
    """Yield a function that loads each block, as UTF-8, after the first `skip` bytes."""
    with ExitStack() as stack:
        text = _open(source, encoding, stack)
        text.take(text.left(skip))
        aim = _target_size(source, text, ends)
        while size := _next_size(source, text, ends, aim):
            yield partial(_with_final_newline, text.take(size), ord(ends.newline))


def _open(source: Source, encoding: str, stack: ExitStack) -> _File | _Stream:
    if is_utf8(encoding) and source.is_local:
        file = stack.enter_context(source.raw())
        if not codec_of(file):
            return _File(source, file)
    return _Stream(stack.enter_context(closing(utf8_blocks(source, encoding))))


def _target_size(source: Source, text: _File | _Stream, ends: Ends) -> int:
    """Return the size to aim for in a block, in bytes.

    Each block has a fixed cost, but memory grows with its rows, and every core needs a few.
    """
    if source.size <= _LEAST_BYTES:
        return min(BLOCK_BYTES, _LEAST_BYTES)
    line = GLIMPSE_BYTES // (text.peek(0, GLIMPSE_BYTES).count(ends.newline) + 1)
    share = source.size // max(_LEAST_BLOCKS, pa.cpu_count())
    rough = max(_LEAST_BYTES, min(line * _BLOCK_LINES, share))
    return min(BLOCK_BYTES, source.size // round(source.size / rough))  # No small one at the end.


def _next_size(source: Source, text: _File | _Stream, ends: Ends, size: int) -> int:
    """Return the size of the next block: to a record's end near `size`, or all that is left."""
    if end := ends.any_in(text.peek(size, GLIMPSE_BYTES)):
        return size + end
    while (left := text.left(size + 1)) > size:
        block = text.peek(0, size)
        if end := ends.last_in(block):
            return end
        limit = MAX_RECORD_BYTES * (2 if ends.newline in block else 1)  # A quote may be open.
        if size >= limit:
            raise too_long(source)
        size = min(2 * size, limit)
    return left


def _with_final_newline(load: Callable[[], Bytes], newline: int) -> Bytes:
    data = load()
    return data if data[-1] == newline else np.append(data, np.uint8(newline))


def too_long(source: Source) -> TweetetlError:
    return TweetetlError(
        f"{source.name} has a record over the limit of {MAX_RECORD_BYTES >> 20} MB. "
        "Is it a file of tweets?"
    )
