"""Where the records of delimited text end, and how to mend a block in which some are damaged.

Stock parsers let a stray quote run on to the next one, and swallow the rows between. Here it
costs one row at most.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..sources.blocks import GLIMPSE_BYTES, MAX_RECORD_BYTES, Ends
from .table import Rejects, by_reason, raw_text

QUOTE = ord('"')


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    newline: bytes
    width: int
    spaced: bool = False  # A space follows each separator.
    quoted: bool = True  # If not, a quote is a character like any other.
    escape: bytes = b""  # Before a quote, a separator, a newline or itself, makes that plain text.

    @property
    def is_standard(self) -> bool:
        return self.quoted and not (self.spaced or self.escape)


class _Patterns(NamedTuple):
    sound_records: re.Pattern[bytes]  # A run of those that need no mending.
    field: re.Pattern[bytes]
    rest_of_field: re.Pattern[bytes]  # From inside quotes to the one that shuts them, or the end.
    escaped: re.Pattern[bytes]


@cache
def _patterns(dialect: Dialect) -> _Patterns:
    sep, newline, esc = map(re.escape, (dialect.separator, dialect.newline, dialect.escape))
    never, space = rb"(?!)", b" ?" * dialect.spaced
    quote = b'"' if dialect.quoted else never
    at_end = rb"(?=%s|\r*%s)" % (sep, newline)
    escape = esc + b"." if esc else never
    inside = rb'(?:[^"%s]++|""|%s)*+' % (esc, escape)
    sound = rb'(?:%s(?:[^"%s]++|"")*+"|[^"%s%s\r\n]*+)' % (quote, esc, sep, esc)
    sound = rb"(?! )" * dialect.spaced + sound
    # Some scrapers put quotes around a text without doubling those in it.
    loose = never if dialect.separator == b"\t" else rb"[^%s]{0,2000}?" % newline
    field = space + b"(?:%s)" % b"|".join(
        [
            rb'%s(?P<quoted>%s)"%s' % (quote, inside, at_end),
            rb'%s(?P<loose>%s)"%s' % (quote, loose, at_end),
            rb"(?P<bare>(?:[^%s%s%s]++|%s(?!\Z)|%s)*+)" % (sep, newline, esc, escape, esc or never),
        ]
    )
    record = rb"\r*+(?:%s%s){%d}%s\r*%s" % (sound, sep, dialect.width - 1, sound, newline)
    # A line with no quote needs no mending either. If its fields are too few or many, it is bad.
    unquoted = never if dialect.spaced else rb'[^"%s\r\n]*+\r*%s' % (esc, newline)
    return _Patterns(
        re.compile(rb"(?:%s|%s)*+" % (unquoted + b"|" + record, newline)),
        re.compile(field, re.S),
        re.compile(rb'%s(?:"%s|(?P<open>\Z))' % (inside, at_end), re.S),
        re.compile(rb'"(")|%s(["%s%s\r\n])' % (esc or never, esc, sep)),
    )


class Damaged(NamedTuple):
    """A record that is not standard. `fault` says why it cannot be mended, if it cannot."""

    start: int
    stop: int
    fields: list[bytes | None]
    fault: str | None
    may_go_on: bool  # A quote is still open at the end of the block.


def damaged_records(block: bytes, dialect: Dialect) -> Iterator[Damaged]:
    """Yield each non-standard record of a block that starts at a record and ends with a newline."""
    sound, at = _patterns(dialect).sound_records, 0
    while (found := sound.match(block, at)) and (at := found.end()) < len(block):
        record = _read_record(block, at, len(block), dialect)
        line_end = block.index(dialect.newline, at) + 1
        if record.fault and _encloses_a_row(block[line_end : record.stop], dialect):
            alone = _read_record(block, at, line_end, dialect)  # Two stray quotes paired up.
            record = alone._replace(may_go_on=record.may_go_on)
        yield record
        at = record.stop


def _encloses_a_row(lines: bytes, dialect: Dialect) -> bool:
    separators = (line.count(dialect.separator) for line in lines.split(dialect.newline)[:-1])
    return any(count >= dialect.width - 1 for count in separators)


def _read_record(block: bytes, start: int, end: int, dialect: Dialect) -> Damaged:
    """Read one damaged record. A quote opens a field only if another quote closes it."""
    patterns, at = _patterns(dialect), start
    while block[at] == ord("\r") != ord(dialect.newline):
        at += 1
    fields: list[bytes | None] = []
    unclosed = may_go_on = last = False
    while not last:
        found = patterns.field.match(block, at, min(end, at + 2 * MAX_RECORD_BYTES))
        assert found
        last, at = block[found.end()] != ord(dialect.separator), found.end() + 1
        value = found[found.lastgroup or 0]
        if found.lastgroup == "quoted":
            value = patterns.escaped.sub(lambda escape: escape[1] or escape[2], value)
        elif dialect.quoted and found[0].lstrip(b" " * dialect.spaced).startswith(b'"'):
            opening = block.index(b'"', found.start()) + 1
            rest = patterns.rest_of_field.match(block, opening, end)
            may_go_on |= bool(rest and rest["open"] is not None and len(rest[0]) < MAX_RECORD_BYTES)
            line = block[opening : block.index(dialect.newline, opening)]
            unclosed |= QUOTE not in line and dialect.separator != b"\t"
        if found.lastgroup == "bare":
            value = value.rstrip(b"\r") if last else value
            if dialect.escape:
                value = patterns.escaped.sub(lambda escape: escape[2] or escape[0], value)
        fields.append(value if value or found.lastgroup != "bare" else None)
    fault = "unclosed_quote" if unclosed else "malformed" if len(fields) != dialect.width else None
    return Damaged(start, block.index(dialect.newline, at - 1) + 1, fields, fault, may_go_on)


def mended(block: bytes, dialect: Dialect) -> tuple[bytes, list[Rejects]]:
    """The block as standard CSV on the same lines, with a blank line for each bad one."""
    parts, rejects, at, line = [], [], 0, 1
    for record in damaged_records(block, dialect):
        sound, raw = block[at : record.start], block[record.start : record.stop]
        line += sound.count(dialect.newline)
        breaks = raw.count(dialect.newline)
        blank = not any(field and field.strip() for field in record.fields)
        if record.fault and not blank:
            rejects.append((line, record.fault, raw_text(raw)))
        if record.fault:
            parts += [sound, dialect.newline * breaks]
        else:
            parts += [sound, dialect.separator.join(map(_quoted, record.fields)), dialect.newline]
        at, line = record.stop, line + breaks
    return b"".join([*parts, block[at:]]), by_reason(rejects)


def _quoted(field: bytes | None) -> bytes:
    return b"" if field is None else b'"%s"' % field.replace(b'"', b'""')


class RecordEnds(Ends):
    """Finds where a file can be cut into blocks: at a newline that is not in a quoted field."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect.newline)
        self._dialect = dialect

    def any_in(self, glimpse: bytes) -> int:
        """Return the offset of a record's end in bytes from anywhere in a file, or 0 if unsure.

        No field is open at a newline if the next lone quote is not one that could close it.
        """
        if self._dialect.escape:
            return 0
        lines, at = glimpse[: super().last_in(glimpse)], 0
        rest_of_field = _patterns(self._dialect).rest_of_field
        while (at := lines.find(self.newline, at) + 1) and self._dialect.quoted:
            if not (field := rest_of_field.match(lines, at)):
                break
            at = field.end()
        return at

    def last_in(self, block: bytes) -> int:
        """Return where the last whole record ends, or one near it if that is quicker to prove."""
        size, dialect = super().last_in(block), self._dialect
        if not size or not (dialect.escape or QUOTE in block):
            return size
        near = max(block.rfind(b'"') - GLIMPSE_BYTES, 0)
        if found := self.any_in(block[near:]):
            return near + found
        escaped_end = dialect.escape and block[:size].endswith(dialect.escape + self.newline)
        for record in damaged_records(block[:size], dialect):
            if record.may_go_on or (escaped_end and record.stop == size):
                return record.start
        return size
