"""Find the quoted fields in a block of delimited text.

Stock parsers let a stray quote run on to the next one and swallow the rows between. Here a quote
opens a field only if it starts one and a matching quote ends one; any other is just a character.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes, Flags, Ints
from .decoding import MAX_RECORD_BYTES

QUOTE, CR, SPACE = b'"\r '
_SUSPECT_BYTES, _SUSPECT_LINES = 500, 4


@dataclass(frozen=True)
class Dialect:
    separator: int
    newline: int
    width: int
    spaced: bool = False  # A space follows each separator.


class Quotes(NamedTuple):
    """Positions in the block. `pending` is a quote that the next block may close."""

    opens: Ints
    closes: Ints
    escapes: Ints
    unclosed: Ints
    pending: int | None


def find_quotes(block: bytes, dialect: Dialect, last: bool) -> Quotes:
    """The block starts at a record, and ends with a newline."""
    data = np.frombuffer(block, np.uint8)
    marks = np.flatnonzero(data == QUOTE)
    quotes = _if_regular(data, marks, dialect)
    if quotes is None or (
        quotes.pending is not None and not _may_wait(block, quotes.pending, last)
    ):
        return _one_by_one(block, dialect, last)
    long = np.flatnonzero(quotes.closes - quotes.opens > _SUSPECT_BYTES)
    if any(_swallows_rows(block[quotes.opens[at] : quotes.closes[at]], dialect) for at in long):
        return _one_by_one(block, dialect, last)
    return quotes


def _may_wait(block: bytes, opening: int, last: bool) -> bool:
    return not last and len(block) - opening <= MAX_RECORD_BYTES


def _if_regular(data: Bytes, marks: Ints, dialect: Dialect) -> Quotes | None:
    """In a well-formed block quotes simply alternate, and a doubled one is a close and an open."""

    def is_edge(found: Bytes) -> Flags:
        edge: Flags = (found == dialect.separator) | (found == dialect.newline)
        return edge

    opens, closes = marks[::2], marks[1::2]
    before, after = (
        data[opens - 1],
        data[closes + 1],
    )  # Before the first byte is the last: a newline.
    reopens, doubled = before == QUOTE, after == QUOTE
    crlf = (after == CR) & (data.take(closes + 2, mode="clip") == dialect.newline)
    if not ((is_edge(before) | reopens).all() and (is_edge(after) | crlf | doubled).all()):
        return None
    opens, escapes, closes = opens[~reopens], closes[doubled], closes[~doubled]
    pending = int(opens[-1]) if len(opens) > len(closes) else None
    return Quotes(opens[: len(closes)], closes, escapes, marks[:0], pending)


def _one_by_one(block: bytes, dialect: Dialect, last: bool) -> Quotes:
    separator, newline = (re.escape(bytes([c])) for c in (dialect.separator, dialect.newline))
    edge = separator + newline
    start = rb'(?<![^%s]")' % edge
    opening = re.compile(
        rb'"(?:%s|(?<=%s "))' % (start, separator) if dialect.spaced else b'"' + start
    )
    body = re.compile(
        rb'(?:[^"]++|"")*+(?:(?P<shut>")(?=[%s]|\r+%s)|(?P<open>\Z))' % (edge, newline)
    )
    rest_of_line = re.compile(rb'[^"%s]*+"(?<![%s]")' % (newline, edge))
    opens, closes, escapes, unclosed, pending, at = [], [], [], [], None, 0
    while found := opening.search(block, at):
        at = found.end()
        field = body.match(block, at)
        if field and not field["shut"] and _may_wait(block, found.start(), last):
            pending = found.start()
            break
        if field and field["shut"] and not _swallows_rows(field[0], dialect):
            opens.append(found.start())
            closes.append(field.end() - 1)
            escapes += [at] * (b'""' in field[0][:-1])
            at = field.end()
        elif not rest_of_line.match(block, at):  # If it matches: "Quoted" and then plain words.
            unclosed.append(found.start())
    spans = (np.array(positions, np.int64) for positions in (opens, closes, escapes, unclosed))
    return Quotes(next(spans), next(spans), next(spans), next(spans), pending)


def _swallows_rows(field: bytes, dialect: Dialect) -> bool:
    """Two stray quotes can pair up by chance. What lies between them then looks like rows."""
    if len(field) > MAX_RECORD_BYTES:
        return True
    if len(field) <= _SUSPECT_BYTES or dialect.width < 2:
        return False
    lines = field.split(bytes([dialect.newline]))[1:-1]
    rows = sum(line.count(dialect.separator) == dialect.width - 1 for line in lines)
    return len(lines) >= _SUSPECT_LINES and rows >= 0.9 * len(lines)
