"""Read CSV and other delimited text, in blocks. Damaged records are repaired or rejected."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import numpy as np

from ...arrays import Bytes
from ...errors import TweetetlError
from ..sources.blocks import Block, record_blocks
from ..sources.decoding import head_of
from ..sources.source import Source
from .csv_fields import Fields, split
from .csv_header import Header
from .csv_records import RecordEnds, mended
from .header import is_total, looks_like_data
from .table import NOT_DATA, Columns, Piece, Reject, Table, Work, raw_text

_TAIL_BYTES = 2048


class Delimited(Table):
    format, repeats_header = "CSV", True

    def __init__(self, source: Source, encoding: str, header: Header) -> None:
        super().__init__(source)
        self.names, self._dialect = header.names, header.dialect
        self.encoding: str = encoding
        self.delimiter: str = header.dialect.separator.decode()
        self.lacks_header = looks_like_data(header.names, header.score)
        self._header_lines, self._header_bytes = header.lines, header.size
        self._first_row = next(iter(header.sample), [])

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        ends, above = RecordEnds(self._dialect), self._header_lines
        blocks = record_blocks(self.source, self.encoding, ends, self._header_bytes)
        for block, following in pairwise(chain(blocks, [None])):
            assert block
            yield partial(self._split, block, above, following is None)
            above = 0

    def _first_rows(self) -> Piece | None:
        head, is_all = head_of(self.source, self.encoding)
        rows, newline = head[self._header_bytes :], self._dialect.newline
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
            rejects = [Reject(int(line), NOT_DATA, raw_text(block[total].data))]
            block = np.delete(block, total)
        piece = split(block, self._dialect, self.names) if self._dialect.is_standard else None
        if piece is None:
            data, bad = mended(block.tobytes(), self._dialect)
            piece = split(np.frombuffer(data, np.uint8), self._dialect, self.names)
            rejects = bad + rejects
        if piece is None:
            raise TweetetlError(f"{self.source.name} cannot be split into rows. Is it CSV?")
        return replace(piece, rejects=rejects, extent=above + piece.extent).moved(above)

    def _joined_columns(self, parts: Sequence[Columns]) -> Columns:
        fields = [part for part in parts if isinstance(part, Fields)]
        return Fields.joined(fields) if fields == parts else super()._joined_columns(parts)

    def _total(self, block: Bytes) -> slice | None:
        """Where the file's last row is, if it is a total."""
        tail = block[-_TAIL_BYTES:].tobytes()
        stop = len(tail.rstrip(b"\r\n " + self._dialect.separator))
        start = max(tail.rfind(b"\n", 0, stop), tail.rfind(b"\r", 0, stop)) + 1
        line, before = tail[start:stop].decode(errors="replace"), len(block) - len(tail)
        if line.count('"') % 2 or not re.search("(?i)total|sum", line):
            return None
        row = next(csv.reader([line], delimiter=self.delimiter))
        return slice(before + start, before + stop) if is_total(row, self._first_row) else None
