"""CSV and its relatives, split into fields with NumPy. See `quoting` for why not a stock parser."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bytes, Flags, Ints, among, cut
from .columns import Aliases, distinct, header_row
from .decoding import MAX_RECORD_BYTES, line_blocks, newline_of, too_long
from .escapes import unescaper
from .quoting import CR, QUOTE, SPACE, Dialect, Quotes, find_quotes
from .sources import Source
from .tables import Piece, Reject, Table, Work, raw_text

_TITLE_LINES = 50


class Header(NamedTuple):
    """`score` is how many known columns it names; `sample` holds the first few rows."""

    names: list[str]
    score: int
    lines: int
    dialect: Dialect
    sample: list[list[str]]


def find_header(head: bytes, aliases: Aliases) -> Header:
    newline = newline_of(head)
    lines = [line.decode(errors="replace") for line in head.split(newline, 2 * _TITLE_LINES)[:-1]]
    lines = [line.replace("\r", "").replace("\n", " ")[:60_000] for line in lines] or [
        head[:60_000].decode(errors="replace").replace("\r", "").replace("\n", " ")
    ]

    def attempt(separator: str) -> Header:
        rows = [_parse(line, separator)[0] if line else [] for line in lines[:_TITLE_LINES]]
        at, score = header_row(rows, aliases)
        names = rows[at]
        sample = [row for row in _parse("\n".join(lines[at + 1 :]), separator) if any(row)]
        # Some writers end the header, or every row but the header, with spare separators.
        named = max((number for number, name in enumerate(names, 1) if name.strip()), default=1)
        widths = Counter(len(row) for row in sample if len(row) >= named and not any(row[named:]))
        common, count = widths.most_common(1)[0] if widths else (0, 0)
        width = common if 2 * count > len(sample) else max(len(names), 1)
        spaced = len(names) > 1 and lines[at].count(separator + " ") == len(names) - 1
        dialect = Dialect(ord(separator), ord(newline), width, spaced)
        return Header(distinct([*names, *[""] * width][:width]), score, at + 1, dialect, sample)

    best = attempt(",")
    others = (
        attempt(sign) for sign in ";\t|" if any(sign in line for line in lines[:_TITLE_LINES])
    )
    if best.score >= 4:
        return best
    return max([best, *others], key=lambda header: (header.score, len(header.names)))


def _parse(text: str, separator: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text[:120_000]), delimiter=separator, skipinitialspace=True))


class Delimited(Table):
    repeats_header = True

    def __init__(self, source: Source, encoding: str, header: Header) -> None:
        self.names = header.names
        self._source, self._encoding = source, encoding
        self._dialect, self._header_lines = header.dialect, header.lines
        self._unescape = unescaper(header.names, header.sample)

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        newline = bytes([self._dialect.newline])
        yield lambda: Piece(lambda name: pa.nulls(0, pa.binary()), np.arange(0), self._header_lines)
        skip, rest = self._header_lines, b""
        for fresh in chain(line_blocks(self._source, self._encoding, newline), [b""]):
            start = 0
            while skip and start < len(fresh):
                start, skip = fresh.index(newline, start) + 1, skip - 1
            block = rest + fresh[start:]
            if not block:
                continue
            quotes = find_quotes(block, self._dialect, last=not fresh)
            end = len(block) if quotes.pending is None else _record_start(block, newline, quotes)
            rest = block[end:]
            if len(rest) > 2 * MAX_RECORD_BYTES:
                raise too_long(self._source)
            if end:
                yield partial(self._split, block, end, quotes)

    def _split(self, block: bytes, end: int, quotes: Quotes) -> Piece:
        separator, newline, width = self._dialect.separator, self._dialect.newline, len(self.names)
        data = np.frombuffer(block, np.uint8, end)
        is_newline = data == newline
        breaks = np.flatnonzero(is_newline)
        is_newline |= data == separator
        marks = np.flatnonzero(is_newline)
        marks = marks[_outside(marks, quotes)]
        last_lines = np.flatnonzero(_outside(breaks, quotes))

        # Record r is the bytes from starts[r] to stops[r], and its last mark is marks[lasts[r]].
        stops = breaks[last_lines]
        starts = np.append(0, stops[:-1] + 1)
        lines = np.append(0, last_lines[:-1] + 1) + 1
        lasts = np.searchsorted(marks, stops)
        good = np.diff(lasts, prepend=-1) == width
        unclosed = np.searchsorted(stops, quotes.unclosed[quotes.unclosed < end])
        good[unclosed] = False

        rejects, padding, open_ended = [], bytes([separator]) + b' \t\r\n"', set(unclosed.tolist())
        # Only a short record can be a row of empty cells.
        for record in np.flatnonzero(~good | (stops - starts <= 3 * width)).tolist():
            raw = block[starts[record] : stops[record]]
            if not raw.strip(padding) and record not in open_ended:
                good[record] = False
            elif not good[record]:
                reason = "unclosed_quote" if record in open_ended else "malformed"
                rejects.append(Reject(int(lines[record]), reason, raw_text(raw)))
        starts, firsts = starts[good], lasts[good] - (width - 1)

        def column(name: str) -> pa.Array:
            at = self.names.index(name)
            begins = marks[firsts + at - 1] + 1 if at else starts
            return self._unescape(name, self._fields(data, begins, marks[firsts + at], at, quotes))

        return Piece(column, lines[good], len(breaks), rejects)

    def _fields(self, data: Bytes, starts: Ints, stops: Ints, at: int, quotes: Quotes) -> pa.Array:
        """One column, without its quotes. An empty field is null, unless it is quoted."""
        if at == len(self.names) - 1:
            for _ in range(2):  # Python's csv module, misused on Windows, ends lines with CR CR LF.
                stops = stops - ((data[stops - 1] == CR) & (stops > starts))
        if at and self._dialect.spaced:
            starts = starts + ((data[starts] == SPACE) & (stops > starts))
        quoted = data[starts] == QUOTE
        quoted[quoted] = among(starts[quoted], quotes.opens)
        values = cut(data, starts + quoted, stops - quoted, missing=stops == starts)
        escaped = np.searchsorted(stops, quotes.escapes)
        inside = escaped < len(stops)
        escaped = np.unique(escaped[inside][starts[escaped[inside]] < quotes.escapes[inside]])
        if not len(escaped):
            return values
        order = np.arange(len(values))
        order[escaped] = len(values) + np.arange(len(escaped))
        undoubled = pc.replace_substring(values.take(escaped), '""', '"')
        return pa.concat_arrays([values, undoubled]).take(order)


def _outside(positions: Ints, quotes: Quotes) -> Flags:
    """Which of the ordered positions are in no quoted field."""
    edges = np.searchsorted(positions, np.stack([quotes.opens, quotes.closes], 1).ravel())
    lengths = np.diff(edges, prepend=0, append=len(positions))
    return np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)


def _record_start(block: bytes, newline: bytes, quotes: Quotes) -> int:
    """Where the record with the pending quote begins."""
    at = block.rfind(newline, 0, quotes.pending)
    for field in range(len(quotes.opens) - 1, -1, -1):
        if quotes.closes[field] < at:
            break
        if quotes.opens[field] < at:
            at = block.rfind(newline, 0, quotes.opens[field])
    return at + 1
