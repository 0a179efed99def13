"""CSV and its relatives, split into fields with NumPy. See `quoting` for why not a stock parser."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bytes, Ints, cut
from . import bits
from .bits import Bits
from .columns import CERTAIN_HEADER, Aliases, distinct, header_row
from .decoding import MAX_RECORD_BYTES, line_blocks, newline_of, too_long
from .escapes import unescaper
from .quoting import CR, SPACE, Dialect, Scan, scan
from .sources import Source
from .tables import Piece, Reject, Table, Work, raw_text

_TITLE_LINES, _SAMPLE_LINES = 50, 20


class Header(NamedTuple):
    """`score` is how many known columns it names; `sample` holds the first few rows."""

    names: list[str]
    score: int
    lines: int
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
        return Header(distinct([*names, *[""] * width][:width]), score, at + 1, dialect, sample)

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
        self.dialect, self._header_lines = header.dialect, header.lines
        self.unescape = unescaper(header.names, header.sample)

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        newline = bytes([self.dialect.newline])
        skip, above, rest = self._header_lines, self._header_lines, b""
        for fresh in chain(line_blocks(self._source, self._encoding, newline), [b""]):
            start = 0
            while skip and start < len(fresh):
                start, skip = fresh.index(newline, start) + 1, skip - 1
            block = rest + fresh[start:]
            if not block:
                continue
            found = scan(block, self.dialect, last=not fresh)
            rest = block[found.end :]
            if len(rest) > 2 * MAX_RECORD_BYTES:
                raise too_long(self._source)
            if found.end:
                yield partial(self._split, np.frombuffer(block, np.uint8), found, above)
                above = 0

    def _split(self, data: Bytes, found: Scan, above: int) -> Piece:
        """`above` counts the title and header lines that were taken off the block."""
        width = len(self.names)
        marks = bits.positions(found.marks)
        # Record r is the bytes from starts[r] to stops[r], and its last mark is marks[lasts[r]].
        lasts = np.flatnonzero(data.take(marks) == self.dialect.newline)
        stops = marks.take(lasts)
        starts = np.concatenate([[0], stops + 1])
        lines = bits.Ranks(found.newlines).before(starts).astype(np.int64) + above + 1
        good = np.diff(lasts, prepend=-1) == width
        unclosed = set(np.searchsorted(stops, [at for at in found.unclosed if at < found.end]))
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
        return Piece(fields.column, lines.take(records), int(lines[-1]) - 1, rejects)


class _Fields:
    """The fields of a block's good records, cut out one column at a time."""

    def __init__(
        self, table: Delimited, data: Bytes, marks: Ints, starts: Ints, lasts: Ints, quotes: Bits
    ) -> None:
        self._table, self._data, self._marks, self._quotes = table, data, marks, quotes
        self._starts, self._lasts = starts, lasts

    def column(self, name: str, rows: Ints | None) -> pa.Array:
        """Without its quotes. An empty field is null, unless it is quoted."""
        table, data = self._table, self._data
        at, width = table.names.index(name), len(table.names)
        ends = (self._lasts if rows is None else self._lasts.take(rows)) - (width - 1 - at)
        stops = self._marks.take(ends)
        if at:
            starts = self._marks.take(ends - 1) + 1
        else:
            starts = self._starts if rows is None else self._starts.take(rows)
        if at == width - 1:
            for _ in range(2):  # Python's csv module, misused on Windows, ends lines with CR CR LF.
                stops = stops - ((data.take(stops - 1) == CR) & (stops > starts))
        if at and table.dialect.spaced:
            starts = starts + ((data.take(starts) == SPACE) & (stops > starts))
        quoted = bits.is_set(self._quotes, starts)
        empty = stops == starts
        if not quoted.any():
            return table.unescape(name, cut(data, starts, stops, empty))
        values = cut(data, starts + quoted, stops - quoted, empty)
        ranks, some = bits.Ranks(self._quotes), np.flatnonzero(quoted)
        doubled = some[ranks.before(stops.take(some)) - ranks.before(starts.take(some)) > 2]
        if len(doubled):
            order = np.arange(len(values))
            order[doubled] = len(values) + np.arange(len(doubled))
            single = pc.replace_substring(values.take(doubled), '""', '"')
            values = pa.concat_arrays([values, single]).take(order)
        return table.unescape(name, values)
