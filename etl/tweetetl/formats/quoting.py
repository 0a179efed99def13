"""Find the quoted fields in a block of delimited text.

Stock parsers let a stray quote run on to the next one and swallow the rows between. Here a quote
opens a field only if it starts one and a matching quote ends one; any other is just a character.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import bits
from ..arrays import Bytes, Flags, runs
from ..bits import Bits
from .blocks import MAX_RECORD_BYTES, Ends

QUOTE, CR, SPACE, TAB = b'"\r \t'
_SUSPECT_BYTES, _SUSPECT_LINES = 500, 4


@dataclass(frozen=True)
class Dialect:
    separator: int
    newline: int
    width: int
    spaced: bool = False  # A space follows each separator.

    @property
    def rest_of_field(self) -> re.Pattern[bytes]:
        """From inside a quoted field to its `shut` quote or, if it is still `open`, to the end."""
        separator, newline = (re.escape(bytes([c])) for c in (self.separator, self.newline))
        return re.compile(
            rb'(?:[^"]++|"")*+(?:(?P<shut>")(?=%s|\r*%s)|(?P<open>\Z))' % (separator, newline)
        )


class RecordEnds(Ends):
    """A newline ends a record unless it is in a quoted field."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(bytes([dialect.newline]))
        self._dialect = dialect

    def any_in(self, glimpse: bytes) -> int:
        """No field is open at a newline if the next lone quote is not one that could shut it."""
        lines, at = glimpse[: super().last_in(glimpse)], 0
        while at := lines.find(self.newline, at) + 1:
            if not (field := self._dialect.rest_of_field.match(lines, at)):
                break
            at = field.end()
        return at

    def last_in(self, block: bytes) -> int:
        size = super().last_in(block)
        if not size or QUOTE not in block:
            return size
        found = scan(np.frombuffer(block, np.uint8, size), self._dialect, last=False)
        return int(bits.positions(found.marks & found.newlines).max(initial=-1)) + 1


class Scan(NamedTuple):
    """A block's structure. `quotes` are those that open, close or are doubled in a quoted field.

    `marks` are the separators and newlines outside such fields. `unclosed` holds the position of
    each quote that opens a field and never closes it.
    """

    quotes: Bits
    newlines: Bits
    marks: Bits
    unclosed: list[int]


def scan(block: Bytes, dialect: Dialect, last: bool = True) -> Scan:
    """The block starts at a record, and ends with a newline. With `last`, a record ends there."""
    quotes, newlines, separators = bits.find(block, QUOTE, dialect.newline, dialect.separator)
    edges, inside = newlines | separators, bits.between(quotes)
    unclosed: list[int] = []
    tab_in_quotes = dialect.separator == TAB and (separators & inside).any()
    if tab_in_quotes or not _is_regular(block, dialect, quotes, edges, inside, last):
        real, unclosed = _one_by_one(block.tobytes(), dialect, last)
        quotes &= bits.of(real)
        inside = bits.between(quotes)
    return Scan(quotes, newlines, edges & ~inside, unclosed)


def _is_regular(
    block: Bytes, dialect: Dialect, quotes: Bits, edges: Bits, inside: Bits, last: bool
) -> bool:
    """Whether quotes simply alternate, a doubled one being a close and an open."""
    opens, closes, allowed = quotes & inside, quotes & ~inside, edges | quotes
    stray = opens & ~bits.following(allowed)
    stray[0] &= ~np.uint64(1)
    trailing = bits.following(closes) & ~allowed
    if trailing.any():  # A CR is in order there, if the newline comes next.
        returns, newlines = bits.find(block, CR, dialect.newline)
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
    return not any(_swallows_rows(block[a + 1 : b + 1].tobytes(), dialect) for a, b in long)


def _one_by_one(block: bytes, dialect: Dialect, last: bool) -> tuple[Flags, list[int]]:
    """Which bytes are part of a quoted field, and the quotes that never close."""
    separator, newline = (re.escape(bytes([c])) for c in (dialect.separator, dialect.newline))
    edge = separator + newline
    start = rb'(?<![^%s]")' % edge
    opening = re.compile(
        rb'"(?:%s|(?<=%s "))' % (start, separator) if dialect.spaced else b'"' + start
    )
    body = dialect.rest_of_field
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
