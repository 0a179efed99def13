"""The records and fields of a block of valid CSV, found on bitmaps of its quotes and separators.

pyarrow.csv would copy every field of every row. Here a column is cut out only when it is asked
for, and only for the rows that are still wanted. docs/architecture.md gives the gain.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ... import bitmaps
from ...arrays import Bytes, Flags, Ints, among, bytes_of, cut, flags
from .csv_records import QUOTE, Dialect
from .line_runs import rejected
from .table import Piece


def split(block: Bytes, dialect: Dialect, names: Sequence[str]) -> Piece | None:
    """Split a block that starts at a record and ends with a newline into rows, less empty ones.

    A line with too few fields or too many is rejected. Returns None unless the rest is valid CSV,
    in which each quote opens a field, closes one or is doubled inside one, as RFC 4180 has it.
    """
    quotes, newlines, separators = bitmaps.find(block, QUOTE, *dialect.newline, *dialect.separator)
    inside, breaks = bitmaps.between(quotes), bitmaps.positions(newlines)
    last_lines = np.flatnonzero(~bitmaps.is_set(inside, breaks))  # Of each record, from 0.
    ends = breaks.take(last_lines)
    starts, stops = _without_returns(block, np.append(0, ends + 1)[:-1], ends)

    marks = newlines | separators
    plain = ~(marks | quotes | inside)  # No quote may stand beside such a byte, unless it is a CR.
    opened_late = bitmaps.positions(bitmaps.following(plain) & quotes)
    closed_early = bitmaps.positions(bitmaps.following(quotes) & plain)
    if inside[-1] or not (among(opened_late, starts).all() and among(closed_early, stops).all()):
        return None

    rows = np.flatnonzero(~_blank(block, starts, stops, dialect))
    starts, stops, lines = starts[rows], stops[rows], np.append(0, last_lines + 1)[rows] + 1
    heights, field_ends = last_lines[rows] + 2 - lines, bitmaps.RankIndex(marks & ~inside)
    firsts, rejects = field_ends.before(starts), []
    if (bad := field_ends.before(stops) - firsts != len(names) - 1).any():
        if (heights[bad] > 1).any():  # Two stray quotes may have joined good rows.
            return None
        records = cut(block, starts[bad], stops[bad])
        is_filled = ~_are_empty_cells(records, dialect)
        rejects = rejected(records.filter(is_filled), lines[bad][is_filled])
        starts, stops, lines, heights, firsts = (
            one[~bad] for one in (starts, stops, lines, heights, firsts)
        )
    joined = _joined_rows(block, starts, stops, heights, dialect)
    fields = Fields(names, block, field_ends, firsts, starts, stops)
    return Piece(fields, lines, len(breaks), rejects, rows_in_cells=lines[joined].tolist())


def _joined_rows(
    block: Bytes, starts: Ints, stops: Ints, heights: Ints, dialect: Dialect
) -> list[int]:
    """Which records, each of so many lines, look like rows that two stray quotes have joined."""
    tall = np.flatnonzero(heights > 2)
    data, bounds = bytes_of(cut(block, starts[tall], stops[tall]))
    separators = bitmaps.RankIndex(*bitmaps.find(data, *dialect.separator))
    counts = np.diff(separators.before(bounds.astype(np.int64)))
    likely = tall[counts == heights[tall] * (dialect.width - 1)].tolist()
    return [row for row in likely if _is_rows(block[starts[row] : stops[row]], dialect)]


def _is_rows(record: Bytes, dialect: Dialect) -> bool:
    """Whether each line of a record has as many fields as a row."""
    counts = {line.count(dialect.separator) for line in record.tobytes().split(dialect.newline)}
    return dialect.width > 2 and counts == {dialect.width - 1}


class Fields:
    """Cuts columns out of a CSV block on request: call it with a name and some row numbers.

    The records span `starts` to `stops`. `ends` marks where each field ends, and `first_fields`
    counts the marks before each record.
    """

    def __init__(
        self,
        names: Sequence[str],
        block: Bytes,
        ends: bitmaps.RankIndex,
        first_fields: Ints,
        starts: Ints,
        stops: Ints,
    ) -> None:
        self._names, self._block, self._ends = names, block, ends
        self._first_fields, self._starts, self._stops = first_fields, starts, stops
        self._whole: dict[int, pa.Array] = {}
        self._cut_last: tuple[int, Ints | None, Ints] = -2, None, stops  # Column, rows and stops.

    def __call__(self, name: str, rows: Ints | None) -> pa.Array:
        """The bytes of one field of some rows, or of all. An empty one is null, unless quoted."""
        number = self._names.index(name)
        if rows is None and number not in self._whole:
            self._whole[number] = self._cut(number, None)
        return self._whole[number] if rows is None else self._cut(number, rows)

    def _cut(self, number: int, rows: Ints | None) -> pa.Array:
        some = slice(None) if rows is None else rows
        last_number, last_rows, last_stops = self._cut_last
        if last_number == number - 1 and last_rows is rows:  # As longitude follows latitude.
            starts = last_stops + 1
        elif number:
            starts = self._ends.nth(self._first_fields[some] + (number - 1)) + 1
        else:
            starts = self._starts[some]
        stops = self._stops[some] if number == len(self._names) - 1 else self._ends.next(starts)
        self._cut_last = number, rows, stops
        quoted = self._block.take(starts) == QUOTE
        cells = cut(self._block, starts + quoted, stops - quoted, missing=starts == stops)
        has_quotes = quoted.any() and (bytes_of(cells)[0] == QUOTE).any()
        return pc.replace_substring(cells, '""', '"') if has_quotes else cells


def _blank(block: Bytes, starts: Ints, stops: Ints, dialect: Dialect) -> Flags:
    """Which records are rows of empty cells. Only a short one can be."""
    blank = stops - starts <= 3 * dialect.width + 1
    if blank.any():
        blank[blank] = _are_empty_cells(cut(block, starts[blank], stops[blank]), dialect)
    return blank


def _are_empty_cells(records: pa.Array, dialect: Dialect) -> Flags:
    cell, separator = r'[\s\v]*(""[\s\v]*)?', rf"\x{ord(dialect.separator):02x}"
    return flags(pc.match_substring_regex(records, f"^{cell}({separator}{cell})*$"))


def _without_returns(block: Bytes, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Records' spans, less the carriage returns at either end."""
    starts, stops = starts.copy(), stops.copy()
    for edges, offset, step in ((stops, -1, -1), (starts, 0, 1)):
        rows = np.arange(len(edges))
        while len(rows):
            is_return = block.take(edges[rows] + offset) == ord("\r")
            rows = rows[is_return & (starts[rows] < stops[rows])]
            edges[rows] += step
    return starts, stops
