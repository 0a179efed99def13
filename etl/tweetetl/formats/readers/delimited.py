"""Read CSV and other delimited text, in blocks. Damaged records are repaired or rejected."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from ...arrays import Bytes
from ...errors import TweetetlError
from ..sources.blocks import Block, record_blocks
from ..sources.decoding import HEAD_BYTES, encoding_of, head_of, is_utf8, utf8_blocks
from ..sources.source import Source
from .csv_fields import split
from .csv_header import Header
from .csv_records import QUOTE, RecordEnds, mended
from .header import is_total, looks_like_data
from .table import NOT_DATA, Piece, Table, Work, by_reason, raw_text

_TAIL_BYTES = 2048


@dataclass
class _Rows:
    """The `Work` of one block of a table. See `Delimited._split`."""

    table: "Delimited"
    load: Block
    above: int
    last: bool

    def __call__(self) -> Piece:
        return self.table._split(self.load, self.above, self.last)


class Delimited(Table):
    format, repeats_header = "CSV", True

    def __init__(self, source: Source, encoding: str, header: Header) -> None:
        super().__init__(source)
        self.names, self._dialect = header.names, header.dialect
        self.encoding: str = encoding
        self.delimiter: str = header.dialect.separator.decode()
        self.lacks_header = looks_like_data(header.names, header.score)
        self._header, self._is_tiny = header, False

    def of_another(self, source: Source, start: bytes) -> "Delimited | None":
        """A table of another source, if `start` is all of it, and it has this table's header."""
        if len(start) >= HEAD_BYTES or 0 in start or not is_utf8(self.encoding):
            return None
        header = self._header.of_another(start.removeprefix(codecs.BOM_UTF8))
        if not header or encoding_of([start]) != "utf-8":
            return None
        table = copy(self)
        table.source, table._header, table._is_tiny = source, header, True
        return table

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        ends, above = RecordEnds(self._dialect), self._header.lines
        if self._is_tiny:  # Only its worker need open it again.
            yield _Rows(self, self._all_rows, above, True)
            return
        blocks = record_blocks(self.source, self.encoding, ends, self._header.size)
        for block, following in pairwise(chain(blocks, [None])):
            assert block
            yield _Rows(self, block, above, following is None)
            above = 0

    def _all_rows(self) -> Bytes:
        data = b"".join(utf8_blocks(self.source, self.encoding))
        if len(data) <= self._header.size or not data.startswith(self._header.top):
            raise TweetetlError(f"{self.source.name} changed while it was being read.")
        ended = data if data.endswith(b"\n") else data + b"\n"
        return np.frombuffer(ended, np.uint8, offset=self._header.size)

    def load_together(self, works: Sequence[Work], origins: Sequence[int]) -> Piece | None:
        parts = [one for one in works if isinstance(one, _Rows) and one.last]
        dialects = {one.table._dialect for one in parts}
        if len(parts) < len(works) or dialects != {self._dialect} or not self._dialect.is_standard:
            return None
        blocks = [one.load() for one in parts]
        for one, block in zip(parts, blocks, strict=True):
            # An open quote would run on into the next file.
            if np.count_nonzero(block == QUOTE) % 2 or one.table._total(block):
                return None
        if not (piece := split(np.concatenate(blocks), self._dialect, self.names)):
            return None
        counts = [np.count_nonzero(block == ord(self._dialect.newline)) for block in blocks]
        lasts = np.cumsum(counts)
        shifts = np.add(origins, [one.above for one in parts]) - (lasts - counts)
        return piece.renumbered(lambda lines: lines + shifts[np.searchsorted(lasts, lines)])

    def _first_rows(self) -> Piece | None:
        head, is_all = head_of(self.source, self.encoding)
        rows, newline = head[self._header.size :], self._dialect.newline
        rows = rows + newline if is_all else rows[: rows.rfind(newline) + 1]
        if not rows:
            return super()._first_rows()
        return self._split(lambda: np.frombuffer(rows, np.uint8), 0, is_all)

    def _split(self, load: Block, above: int, last: bool) -> Piece:
        """Load a block and split it into rows. `last` says whether it ends the file.

        `above` counts the title and header lines that were taken off the block.
        """
        block, rejects = load(), []
        if last and (total := self._total(block)):
            line = np.count_nonzero(block[: total.start] == ord(self._dialect.newline)) + 1
            rejects = by_reason([(int(line), NOT_DATA, raw_text(block[total].data))])
            block = np.delete(block, total)
        piece = split(block, self._dialect, self.names) if self._dialect.is_standard else None
        if piece is None:
            data, bad = mended(block.tobytes(), self._dialect)
            piece = split(np.frombuffer(data, np.uint8), self._dialect, self.names)
            rejects = bad + rejects
        if piece is None:
            raise TweetetlError(f"{self.source.name} cannot be split into rows. Is it CSV?")
        rejects += piece.rejects
        return replace(piece, rejects=rejects, extent=above + piece.extent).moved(above)

    def _total(self, block: Bytes) -> slice | None:
        """Where the file's last row is, if it is a total."""
        tail = block[-_TAIL_BYTES:].tobytes()
        stop = len(tail.rstrip(b"\r\n " + self._dialect.separator))
        start = max(tail.rfind(b"\n", 0, stop), tail.rfind(b"\r", 0, stop)) + 1
        line, before = tail[start:stop].decode(errors="replace"), len(block) - len(tail)
        if line.count('"') % 2 or not re.search("(?i)total|sum", line):
            return None
        row = next(csv.reader([line], delimiter=self.delimiter))
        first_row = next(iter(self._header.sample), [])
        return slice(before + start, before + stop) if is_total(row, first_row) else None
