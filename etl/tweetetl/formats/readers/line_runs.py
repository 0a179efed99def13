"""Cut a block into lines as Arrow arrays, so that Python need not see a blank or a bad one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ... import bitmaps
from ...arrays import Bytes, Ints, from_bytes, lengths, map_distinct
from ...records import STRING
from ..values.strings import decoded
from .table import Rejects, raw_text

_RUN_BYTES = 1 << 20  # A whole block may have millions of lines, at several numbers each.


class Run(NamedTuple):
    """Consecutive lines of a block. Line `numbers[n]` is `bounds[n]` to `bounds[n + 1]` of it."""

    block: Bytes
    bounds: Ints
    numbers: Ints

    @property
    def lines(self) -> pa.Array:
        """Each line with its newline, as bytes."""
        return from_bytes(self.block, self.bounds)


def line_runs(block: Bytes, newline: bytes) -> Iterator[Run]:
    """Yield all the lines of a block, which must end with a newline. They are numbered from 1."""
    start, number = 0, 1
    for at in range(0, len(block), _RUN_BYTES):
        ends = bitmaps.positions(*bitmaps.find(block[at : at + _RUN_BYTES], ord(newline)))
        if len(ends):
            bounds = np.concatenate([[start], ends + (at + 1)])
            yield Run(block, bounds, np.arange(number, number + len(ends)))
            start, number = bounds[-1], number + len(ends)


def stripped(lines: pa.Array) -> pa.Array:
    """Bytes, which need not be UTF-8, without the white space after them."""
    return pc.ascii_rtrim_whitespace(lines.view(STRING)).view(pa.binary())


def rejected(lines: pa.Array, numbers: Ints, undecodable: str = "malformed") -> list[Rejects]:
    """Reject the lines that are not blank: as malformed or, if not UTF-8, as `undecodable`."""
    filled = lengths(stripped(lines)) > 0
    lines, numbers = lines.filter(filled), numbers[filled]
    text, broken = decoded(lines)
    if broken is None:
        return _rejects(numbers, "malformed", pc.ascii_trim(text, "\r\n"))
    escaped = map_distinct(lines.filter(broken), raw_text, STRING)
    others = rejected(lines.filter(~broken), numbers[~broken])
    return others + _rejects(numbers[broken], undecodable, escaped)


def _rejects(numbers: Ints, reason: str, raws: pa.Array) -> list[Rejects]:
    return [Rejects(numbers, reason, raws)] if len(numbers) else []
