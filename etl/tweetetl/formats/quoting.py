"""Find the quoted fields in a block of delimited text.

Stock parsers let a stray quote run on to the next one and swallow the rows between. Here a quote
opens a field only if it starts one and a matching quote ends one; any other is just a character.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, runs
from . import bits
from .bits import Bits
from .decoding import MAX_RECORD_BYTES

QUOTE, CR, SPACE, TAB = b'"\r \t'
_SUSPECT_BYTES, _SUSPECT_LINES = 500, 4


@dataclass(frozen=True)
class Dialect:
    separator: int
    newline: int
    width: int
    spaced: bool = False  # A space follows each separator.


class Scan(NamedTuple):
    """A block's structure. `quotes` are those that open, close or are doubled in a quoted field.

    `marks` are the separators and newlines outside such fields. The last whole record stops at
    `end`. `unclosed` holds the position of each quote that opens a field and never closes it.
    """

    quotes: Bits
    newlines: Bits
    marks: Bits
    end: int
    unclosed: list[int]


def scan(block: bytes, dialect: Dialect, last: bool) -> Scan:
    """The block starts at a record, and ends with a newline."""
    data = np.frombuffer(block, np.uint8)
    quotes, newlines, separators = bits.find(data, QUOTE, dialect.newline, dialect.separator)
    edges, inside = newlines | separators, bits.between(quotes)
    unclosed: list[int] = []
    tab_in_quotes = dialect.separator == TAB and (separators & inside).any()
    if tab_in_quotes or not _is_regular(block, dialect, quotes, edges, inside, last):
        real, unclosed = _one_by_one(block, dialect, last)
        quotes &= bits.find(real.view(np.uint8), True)[0]
        inside = bits.between(quotes)
    return Scan(quotes, newlines, edges & ~inside, bits.last(newlines & ~inside) + 1, unclosed)


def _is_regular(
    block: bytes, dialect: Dialect, quotes: Bits, edges: Bits, inside: Bits, last: bool
) -> bool:
    """Whether quotes simply alternate, a doubled one being a close and an open."""
    opens, closes, allowed = quotes & inside, quotes & ~inside, edges | quotes
    stray = opens & ~bits.following(allowed)
    stray[0] &= ~np.uint64(1)
    trailing = bits.following(closes) & ~allowed
    if trailing.any():  # A CR is in order there, if the newline comes next.
        returns, newlines = bits.find(np.frombuffer(block, np.uint8), CR, dialect.newline)
        trailing = trailing & ~returns | bits.following(trailing) & ~newlines
    if stray.any() or trailing.any() or (last and inside[-1] >> np.uint64(63)):
        return False
    full = np.concatenate([[False], ~(inside | quotes) == 0, [False]])
    starts, stops = runs(full)
    if not ((stops - starts + 2) * 64 > _SUSPECT_BYTES).any():
        return True
    at = bits.positions(quotes)
    doubled = np.flatnonzero(np.diff(at)[1::2] == 1) * 2 + 1
    at = np.append(np.delete(at, [doubled, doubled + 1]), len(block))
    fields = at[: len(at) // 2 * 2].reshape(-1, 2)
    long = fields[fields[:, 1] - fields[:, 0] > _SUSPECT_BYTES - 2].tolist()
    return not any(_swallows_rows(block[start + 1 : stop + 1], dialect) for start, stop in long)


def _one_by_one(block: bytes, dialect: Dialect, last: bool) -> tuple[Flags, list[int]]:
    """Which bytes are part of a quoted field, and the quotes that never close."""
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
    quoted, unclosed, at = np.zeros(len(block), bool), [], 0
    while found := opening.search(block, at):
        at = found.end()
        field = body.match(block, at)
        if field and not field["shut"] and not last and len(field[0]) <= MAX_RECORD_BYTES:
            quoted[found.start() :] = True  # The next block may close it.
            break
        if field and field["shut"] and not _swallows_rows(field[0], dialect):
            at = field.end()
            quoted[found.start() : at] = True
        elif dialect.separator != TAB and not rest_of_line.match(block, at):
            # Tab-separated files seldom quote, and "Quoted" may be followed by plain words.
            unclosed.append(found.start())
    return quoted, unclosed


def _swallows_rows(field: bytes, dialect: Dialect) -> bool:
    """Two stray quotes can pair up by chance. What lies between them then looks like rows."""
    if len(field) > MAX_RECORD_BYTES:
        return True
    breaks = field.count(dialect.newline)
    if dialect.separator == TAB and breaks and field.count(TAB) == breaks * (dialect.width - 1) > 0:
        return True  # Texts seldom hold tabs, and never just a row's worth to a line.
    if len(field) <= _SUSPECT_BYTES or dialect.width < 2:
        return False
    lines = field.split(bytes([dialect.newline]))[1:-1]
    rows = sum(line.count(dialect.separator) == dialect.width - 1 for line in lines)
    return len(lines) >= _SUSPECT_LINES and rows >= 0.9 * len(lines)
