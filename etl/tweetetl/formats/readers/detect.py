"""Tell a source's format from its first bytes, whatever it is called, and open it as a table."""

import re
from contextlib import closing
from itertools import islice

from ...errors import TweetetlError
from ..sources.decoding import HEAD_BYTES, encoding_of, head_of, is_plain_ascii
from ..sources.source import ARROW_STREAM, PIPE, STDIN, Source
from .columnar import ArrowStream, Feather, Parquet
from .csv_header import Header, find_header
from .delimited import Delimited
from .header import JSON_TITLE
from .lines import Lines, is_labelled
from .table import EmptyInput, Hints, Table

_GLANCE_BLOCKS = 64
_COLUMNAR = {b"PAR1": Parquet, ARROW_STREAM: ArrowStream, b"ARROW1": Feather, b"FEA1": Feather}
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What a collector saves when it finds nothing: no bytes, an empty list, or a page with no data.
_NOTHING = re.compile(rb'\s*+(?:(?:\[\s*\]|\{\s*"meta"\s*:\s*\{[^{}]*\}\s*\})\s*)*')
# An object or array, perhaps assigned to a variable; or a capture that began inside a line.
_JSON = re.compile(
    rb"""\s*(?:(?:var\s+)?[\w.]+\s*=\s*)?(?:(?:\[\s*)?\{\s*(?:["}]|u?'\w+':)|\[\s*[\[\]])"""
    rb'|\s*[^\n]*"\s*:[^\n]*\n\s*\{\s*"[^\n]*\}\s*\n|\s*[^\n]*\}\s*\n\s*\{\s*"[^\n]*\}\s*\n'
)


def open_table(source: Source, hints: Hints, earlier: Table | None = None) -> Table:
    """`earlier` is the table before it, if any: a folder's files often share a header."""
    if source.path == PIPE:
        return ArrowStream(source)
    with closing(source.blocks(HEAD_BYTES)) as blocks:
        start = next(blocks, b"")
    for magic, reader in _COLUMNAR.items():
        if start.startswith(magic):
            return reader(source)
    if start.startswith(_WORKBOOK):
        from .workbook import Workbook

        return Workbook(source, hints)
    return _open_text(source, start, hints, earlier)


def _open_text(source: Source, start: bytes, hints: Hints, earlier: Table | None) -> Table:
    if isinstance(earlier, Delimited) and (alike := earlier.of_another(source, start)):
        return alike
    # JSON escapes its accents, so do not search all of it for one.
    plain_json = is_plain_ascii(start) and _JSON.match(start)
    encoding = hints.options.get("encoding") or ("utf-8" if plain_json else None)
    if not encoding:
        with closing(source.blocks(HEAD_BYTES)) as blocks:
            encoding = encoding_of(islice(blocks, _GLANCE_BLOCKS if hints.glance else None))
    head, is_all = head_of(source, encoding)
    if is_all and _NOTHING.fullmatch(head):
        raise EmptyInput(source.name)
    nulls = 0 in head and head.count(0)
    if nulls * 100 > len(head) > 100 or nulls * 4 > len(head):
        raise TweetetlError(f"{source.name} is not CSV, JSON, Parquet, a workbook or text.")
    told = hints.options.get("columns") or hints.options.get("delimiter")
    title = re.match(JSON_TITLE, head)
    if _JSON.match(head, title.end() if title else 0) and not told:
        from .json_table import JsonTable

        return JsonTable(source, encoding, hints)
    header = find_header(head, hints, source.name)
    if header.score < 2 and not told and is_labelled(head):
        return Lines(source, encoding, head, labelled=True)
    if hints.bare_text and not told and _is_prose(source, header):
        return Lines(source, encoding, head, labelled=False)
    return Delimited(source, encoding, header)


def _is_prose(source: Source, header: Header) -> bool:
    """Whether a text file or standard input is just a text on each line."""
    width = len(header.names)
    tabular = width > 1 and header.sample and all(len(row) == width for row in header.sample[:5])
    tabular = tabular and not (header.dialect.spaced and not header.score)  # "Rain, again"
    named = source.name == STDIN or ".txt" in source.name.lower()[-8:]
    return named and not tabular and not (header.score and header.lines <= 1)
