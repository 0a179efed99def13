"""CSV and its relatives, split into fields with NumPy. See `quoting` for why not a stock parser."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import bits
from ..arrays import Bytes, Ints, bytes_of, cut
from ..bits import Bits, Index
from .blocks import Block, record_blocks
from .columns import CERTAIN_HEADER, Aliases, distinct, header_row
from .decoding import newline_of
from .escapes import unescaper
from .quoting import CR, QUOTE, SPACE, Dialect, RecordEnds, scan
from .sources import Source
from .tables import Columns, Piece, Reject, Table, Work, raw_text

_TITLE_LINES, _SAMPLE_LINES = 50, 20


class Header(NamedTuple):
    """`score` is how many known columns it names; `sample` holds the first few rows.

    `lines` and `size` measure the header together with any title above it.
    """

    names: list[str]
    score: int
    lines: int
    size: int
    dialect: Dialect
    sample: list[list[str]]


def find_header(head: bytes, aliases: Aliases) -> Header:
    newline = newline_of(head)
    top = head.split(newline, _TITLE_LINES + _SAMPLE_LINES)

    @cache
    def line(number: int) -> str:
        return top[number][:60_000].decode(errors="replace").replace("\r", "").replace("\n", " ")

    count = max(len(top) - 1, 1)  # The last may be cut short.
    titles = range(min(count, _TITLE_LINES))

    def attempt(separator: str) -> Header:
        at, score = header_row((_parse(line(n) + "\n", separator)[0] for n in titles), aliases)
        names = _parse(line(at) + "\n", separator)[0]
        below = "\n".join(map(line, range(at + 1, min(count, at + 1 + _SAMPLE_LINES))))
        sample = [row for row in _parse(below, separator) if any(row)]
        if (
            sample
            and all(
                len(row) == len(names) + 1 and row[0] == str(n)
                for n, row in enumerate(sample[:5], 1)
            )
            and sample[0][-1]
        ):
            names = ["", *names]  # R gives its row numbers no header.
        # Some writers end the header, or every row but the header, with spare separators.
        named = max((number for number, name in enumerate(names, 1) if name.strip()), default=1)
        widths = Counter(len(row) for row in sample if len(row) >= named and not any(row[named:]))
        common, times = widths.most_common(1)[0] if widths else (0, 0)
        width = common if 2 * times > len(sample) else max(len(names), 1)
        spaced = len(names) > 1 and line(at).count(separator + " ") == len(names) - 1
        dialect = Dialect(ord(separator), ord(newline), width, spaced)
        names, size = distinct([*names, *[""] * width][:width]), len(newline.join(top[: at + 1]))
        return Header(names, score, at + 1, size + 1, dialect, sample)

    best = attempt(",")
    if best.score >= CERTAIN_HEADER:
        return best
    others = (attempt(sign) for sign in ";\t|" if any(sign in line(n) for n in titles))
    return max([best, *others], key=lambda header: (header.score, len(header.names)))


def _parse(text: str, separator: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text[:120_000]), delimiter=separator, skipinitialspace=True))


class Delimited(Table):
    repeats_header = True

    def __init__(self, source: Source, encoding: str, header: Header) -> None:
        self.names = header.names
        self._source, self._encoding = source, encoding
        self.dialect = header.dialect
        self._header_lines, self._header_bytes = header.lines, header.size
        self.unescape = unescaper(header.names, header.sample)

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        ends, above = RecordEnds(self.dialect), self._header_lines
        for block in record_blocks(self._source, self._encoding, ends, self._header_bytes):
            yield partial(self._split, block, above)
            above = 0

    @property
    def kind(self) -> object:
        return super().kind, self.dialect, self.unescape

    def _join_columns(self, parts: Sequence["_Fields"]) -> Columns:
        """Each file was scanned alone, so that no quote can reach into the next."""
        starts = np.cumsum([0, *(64 * len(part.quotes) for part in parts)])
        data = np.zeros(starts[-1], np.uint8)
        for part, start in zip(parts, starts, strict=False):
            data[start : start + len(part.data)] = part.data
        marks = Index(np.concatenate([part.marks.bits for part in parts]))
        moved = np.repeat(starts[:-1], [len(part.starts) for part in parts])
        return _Fields(
            self,
            data,
            marks,
            np.concatenate([part.starts for part in parts]) + moved,
            np.concatenate([part.lasts for part in parts]) + marks.before(moved),
            np.concatenate([part.quotes for part in parts]),
        )

    def _split(self, load: Block, above: int) -> Piece:
        """`above` counts the title and header lines that were taken off the block."""
        data, width = load(), len(self.names)
        found = scan(data, self.dialect)
        marks, breaks = Index(found.marks), bits.positions(found.newlines)
        ends = np.flatnonzero(bits.is_set(found.marks, breaks))
        # Record r is the bytes from starts[r] to stops[r], and its last mark is number lasts[r].
        stops = breaks.take(ends)
        starts, lasts = np.append(0, stops + 1), marks.before(stops)
        lines = np.append(0, ends + 1) + above + 1
        good = np.diff(lasts, prepend=-1) == width
        unclosed = set(np.searchsorted(stops, found.unclosed))
        good[list(unclosed)] = False

        rejects, padding = [], bytes([self.dialect.separator]) + b' \t\r\n"'
        # Only a short record can be a row of empty cells.
        for record in np.flatnonzero(~good | (stops - starts[:-1] <= 3 * width)).tolist():
            raw = data[starts[record] : stops[record]].tobytes()
            if not raw.strip(padding) and record not in unclosed:
                good[record] = False
            elif not good[record]:
                reason = "unclosed_quote" if record in unclosed else "malformed"
                rejects.append(Reject(int(lines[record]), reason, raw_text(raw)))
        records = np.flatnonzero(good)
        fields = _Fields(self, data, marks, starts.take(records), lasts.take(records), found.quotes)
        return Piece(fields, lines.take(records), int(lines[-1]) - 1, rejects)


@dataclass
class _Fields:
    """The fields of a block's good records, cut out one column at a time."""

    table: Delimited
    data: Bytes
    marks: Index
    starts: Ints
    lasts: Ints
    quotes: Bits

    def __post_init__(self) -> None:
        # The column that was cut last, its rows, and where their fields stop.
        self._latest: tuple[int, Ints | None, Ints] = (-2, None, self.starts)

    def _spans(self, at: int, rows: Ints | None) -> tuple[Ints, Ints]:
        every = slice(None) if rows is None else rows
        if not at:
            starts = self.starts[every]
        elif self._latest[0] == at - 1 and self._latest[1] is rows:
            starts = self._latest[2] + 1  # As longitude follows latitude.
        else:
            starts = self.marks.nth(self.lasts[every] - (len(self.table.names) - at)) + 1
        self._latest = at, rows, self.marks.next(starts)
        return starts, self._latest[2]

    def __call__(self, name: str, rows: Ints | None) -> pa.Array:
        """Without its quotes. An empty field is null, unless it is quoted."""
        table, data = self.table, self.data
        at, width = table.names.index(name), len(table.names)
        starts, stops = self._spans(at, rows)
        if at == width - 1:
            for _ in range(2):  # Python's csv module, misused on Windows, ends lines with CR CR LF.
                stops = stops - ((data.take(stops - 1) == CR) & (stops > starts))
        if at and table.dialect.spaced:
            starts = starts + ((data.take(starts) == SPACE) & (stops > starts))
        empty = stops == starts
        # This look also brings the fields into the cache together, which halves the cost of a cut.
        if not (data.take(starts) == QUOTE).any():
            return table.unescape(name, cut(data, starts, stops, empty))
        quoted = bits.is_set(self.quotes, starts)
        values = cut(data, starts + quoted, stops - quoted, empty)
        inner, bounds = bytes_of(values)
        doubled = np.unique(np.searchsorted(bounds, np.flatnonzero(inner == QUOTE), "right") - 1)
        doubled = doubled[quoted[doubled]]
        if len(doubled):
            order = np.arange(len(values))
            order[doubled] = len(values) + np.arange(len(doubled))
            single = pc.replace_substring(values.take(doubled), '""', '"')
            values = pa.concat_arrays([values, single]).take(order)
        return table.unescape(name, values)
