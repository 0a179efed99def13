"""Detect a delimited file's separator, header row and quoting from its first bytes."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...errors import TweetetlError
from ..sources.decoding import newline_of
from .csv_records import Dialect, damaged_records
from .header import CERTAIN, distinct, given_names, header_row, is_units
from .table import Hints

_TITLE_LINES, _SAMPLE_LINES = 50, 20
_SAMPLE_BYTES = 1 << 14
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    """A file's column names and dialect, with its first few rows in `sample`.

    `score` is how many wanted columns it names. `lines` and `size` measure all that stands above
    the first row, in lines and in bytes.
    """

    names: list[str]
    score: int
    lines: int
    size: int
    dialect: Dialect
    sample: list[list[str]]
    top: bytes = b""  # Those bytes, if any file that starts with them has this header too.

    def of_another(self, head: bytes) -> "Header | None":
        """The header of another file, given its start, if it is plainly the same as this."""
        has_escapes = b"\\" in head and rb"\"" in head  # One byte is far quicker to look for.
        if has_escapes or not (self.top and head.startswith(self.top)):
            return None
        text = head[self.size : self.size + _SAMPLE_BYTES].decode(errors="replace")
        lines = io.StringIO(text.replace("\r", ""))
        rows = filter(any, csv.reader(lines, delimiter=self.dialect.separator.decode()))
        sample = list(islice(rows, _SAMPLE_LINES // 2 + 1))  # Most of a sample settles its width.
        is_alike = set(map(len, sample)) == {len(self.names)}
        if not is_alike or is_units(sample[0], sample[1:]):
            return None
        return self._replace(sample=sample[:1])  # It is held until the job ends, for every file.

    @property
    def fits(self) -> bool:
        """Whether it has several columns, and most rows have as many."""
        alike = sum(len(row) == len(self.names) for row in self.sample)
        return len(self.names) > 1 and 2 * alike > len(self.sample)


def find_header(head: bytes, hints: Hints, source: str) -> Header:
    """Return the likeliest header, given the start of the file `source` as UTF-8."""
    given, escape = hints.options.get("delimiter"), hints.options.get("escape")
    escape = escape and _character(escape, "--escape").strip('"')  # Quotes are doubled anyway.
    top = _FirstLines(head, escape or None)
    separators = [_character(given, "--delimiter")] if given else _SEPARATORS
    if escape and escape in separators:
        raise TweetetlError(f"--escape cannot be {escape!r}, which may separate the columns.")
    columns = hints.options.get("columns") or hints.known_header(top.line(0))
    if columns:
        count = len(columns.split(",") if isinstance(columns, str) else columns)
        tried = [top.without_header(separator) for separator in separators]
        best = max(tried, key=lambda one: (len(one.names) == count, one.fits, len(one.names)))
        best = best._replace(names=given_names(columns, len(best.names), source), score=CERTAIN)
    else:
        best = top.with_header(separators[0], hints)
        if best.score < CERTAIN:
            others = (top.with_header(sign, hints) for sign in separators[1:] if top.has(sign))
            best = max([best, *others], key=lambda one: (one.score, one.fits, len(one.names)))
    rows = head[best.size : head.rfind(top.newline) + 1]
    dialect = _quoting(rows, best.dialect, escape)
    # In a tab-separated file, it takes the rows to tell what a quote means.
    is_plain = dialect.is_standard and dialect.separator != b"\t" and dialect.newline == b"\n"
    is_settled = is_plain and best.score >= CERTAIN and best.fits
    return best._replace(dialect=dialect, top=head[: best.size] if is_settled else b"")


def _character(given: str, flag: str) -> str:
    sign = {"tab": "\t", r"\t": "\t", "space": " "}.get(given.lower(), given)
    if (
        len(sign) != 1
        or not sign.isascii()
        or sign in "\r\n\0"
        or (sign, flag) == ('"', "--delimiter")
    ):
        raise TweetetlError(f"{flag} takes one ASCII character, not {given!r}.")
    return sign


def _quoting(rows: bytes, dialect: Dialect, escape: str | None) -> Dialect:
    """Return the dialect with standard quoting, unless another kind explains the first rows."""
    if escape is not None:
        return replace(dialect, escape=escape.encode())
    tabs = dialect.separator == b"\t"
    if rb"\"" not in rows and not (tabs and b'"' in rows):
        return dialect
    damaged = [
        record
        for record in damaged_records(rows, dialect)
        if b'"' in rows[record.start : record.stop] and (tabs or not record.may_go_on)
    ]
    if any(rb"\"" in rows[record.start : record.stop] for record in damaged):
        escaped = replace(dialect, escape=b"\\")
        # If every quote is escaped or well placed, nothing is damaged once the escapes are hidden.
        hidden = rows.replace(b"\\\\", b"__").replace(rb"\"", b"__")
        left = [record for record in damaged_records(hidden, dialect) if not record.may_go_on]
        if 2 * len(left) < len(damaged):
            return escaped
    if tabs and damaged:  # Tab-separated files seldom quote, so a text may start with a quote.
        lines = rows.split(dialect.newline)[:-1]
        whole = all(line.count(b"\t") == dialect.width - 1 for line in lines if line.strip())
        closed = rows.count(b'"\t') + rows.count(b'"' + dialect.newline) + rows.count(b'"\r\n')
        return replace(dialect, quoted=not (whole and 2 * len(damaged) >= closed))
    return dialect


class _FirstLines:
    """The first lines of a file, to be tried with each separator."""

    def __init__(self, head: bytes, escape: str | None) -> None:
        self.newline, self._escape = newline_of(head), escape
        self._lines = head.split(self.newline, _TITLE_LINES + _SAMPLE_LINES)
        self._count = max(len(self._lines) - 1, 1)  # The last may be cut short.
        self._titles = range(min(self._count, _TITLE_LINES))

    def line(self, number: int) -> str:
        text = self._lines[number][:60_000].decode(errors="replace")
        return text.replace("\r", "").replace("\n", " ")

    def has(self, separator: str) -> bool:
        return any(separator in self.line(number) for number in self._titles)

    def _parse(self, text: str, separator: str) -> list[list[str]]:
        lines, spaced = io.StringIO(text[:120_000]), separator != " "
        return list(
            csv.reader(lines, delimiter=separator, escapechar=self._escape, skipinitialspace=spaced)
        )

    def _row(self, number: int, separator: str) -> list[str]:
        return self._parse(self.line(number) + "\n", separator)[0]

    def _rows_from(self, start: int, separator: str) -> list[list[str]]:
        lines = map(self.line, range(start, min(self._count, start + _SAMPLE_LINES)))
        return [row for row in self._parse("\n".join(lines), separator) if any(row)]

    def _size(self, lines: int) -> int:
        return sum(len(line) + 1 for line in self._lines[:lines])

    def without_header(self, separator: str) -> Header:
        sample = self._rows_from(0, separator)
        width = Counter(map(len, sample or [[""]])).most_common(1)[0][0]
        dialect = Dialect(separator.encode(), self.newline, width)
        return Header(distinct([""] * width), 0, 0, 0, dialect, sample)

    def with_header(self, separator: str, hints: Hints) -> Header:
        at, score = header_row((self._row(number, separator) for number in self._titles), hints)
        names, sample, above = self._row(at, separator), self._rows_from(at + 1, separator), at + 1
        if sample and sample[0] == self._row(above, separator) and is_units(sample[0], sample[1:]):
            sample, above = sample[1:], above + 1
        if _has_row_numbers(names, sample):
            names = ["", *names]
        width = _width(names, sample)
        spaced = len(names) > 1 and self.line(at).count(separator + " ") == len(names) - 1
        dialect = Dialect(separator.encode(), self.newline, width, spaced)
        names = distinct([*names, *[""] * width][:width])
        return Header(names, score, above, self._size(above), dialect, sample)


def _has_row_numbers(names: Sequence[str], sample: Sequence[Sequence[str]]) -> bool:
    """Whether each row starts with its number in a column with no name, as R writes it."""
    numbered = (
        len(row) == len(names) + 1 and row[0] == str(number)
        for number, row in enumerate(sample[:5], 1)
    )
    return bool(sample and sample[0][-1]) and all(numbered)


def _width(names: Sequence[str], sample: Sequence[Sequence[str]]) -> int:
    """Return the fields in a row, allowing for spare separators after it or the header."""
    named = max((number for number, name in enumerate(names, 1) if name.strip()), default=1)
    widths = Counter(len(row) for row in sample if len(row) >= named and not any(row[named:]))
    common, times = widths.most_common(1)[0] if widths else (0, 0)
    return common if 2 * times > len(sample) else max(len(names), 1)
