"""Refuse a workbook that is too large, before calamine loads a whole sheet of it.

It holds every cell, even an empty one, and a copy of a text for each cell that repeats it.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from ...errors import TweetetlError
from ..sources.archives import WORKBOOK_PARTS
from ..sources.source import Source
from . import unpacking

MAX_BYTES = 2 << 30
MAX_CELLS = 50_000_000
_CORNER = re.compile(rb'<(?:\w+:)?(?:dimension ref="[A-Z]+\d+:|c r=")([A-Z]{1,3})(\d+)"')
_SHARED_USE = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_END_OF_CELLS = re.compile(rb"</(?:\w+:)?sheetData>")
_LEAST_USE_BYTES = len('<c t="s"><v>0</v></c>')
_REPEATED_ROW = re.compile(rb'rows-repeated="(\d{1,18})"')
_REPEATED_CELL = re.compile(rb'columns-repeated="(\d{1,18})"[^>]*(?<!/)>(.*?)</table:', re.DOTALL)
_SPACES = re.compile(rb'text:c="(\d{1,18})"')


def read_whole(source: Source) -> bytes:
    data = io.BytesIO()
    for block in unpacking.blocks(source):
        data.write(block)
        if max(source.size, data.tell()) > MAX_BYTES:
            raise _too_large(source)
    return data.getvalue()


def check_size(source: Source, data: bytes) -> None:
    """Check what a zipped workbook says of its parts' sizes, and of its sheets' corners."""
    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    if not WORKBOOK_PARTS & set(archive.namelist()):
        raise TweetetlError(
            f"{source.name} is a zip inside an archive. Unpack the outer one first."
        )
    if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_BYTES:
        raise _too_large(source)
    unpacking.check_part(source, size, len(data))
    for entry in _named(archive, "worksheets/"):
        for letters, rows in _CORNER.findall(archive.open(entry).read(1 << 16)):
            width = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
            if width * int(rows) > MAX_CELLS:
                raise _too_large(source)


def check_repeats(source: Source, data: bytes) -> None:
    """Check the size of the texts in an .xlsx or .ods file, once each repeat is written out."""
    if not data.startswith(b"PK"):
        return
    archive, total = zipfile.ZipFile(io.BytesIO(data)), 0
    is_ods = "content.xml" in archive.namelist()
    for size in _repeated_rows(source, archive) if is_ods else _shared_texts(source, archive):
        unpacking.check_file(source, total := total + size)


def _shared_texts(source: Source, archive: zipfile.ZipFile) -> Iterator[int]:
    """Yield the sizes of the cells that use a shared text, unless they cannot be over the limit."""
    sizes = [
        len(text)
        for entry in _named(archive, "sharedStrings.xml")
        for text in _elements(source, archive.open(entry), b"si")
    ]
    sheets = _named(archive, "worksheets/")
    most_uses = sum(sheet.file_size for sheet in sheets) // _LEAST_USE_BYTES
    if max(sizes, default=0) * most_uses > unpacking.most_for(source):
        for sheet in sheets:
            for row in _elements(source, archive.open(sheet), b"row"):
                yield sum(sizes[at] for at in map(int, _SHARED_USE.findall(row)) if at < len(sizes))


def _repeated_rows(source: Source, archive: zipfile.ZipFile) -> Iterator[int]:
    """Yield the size of each row of an .ods file that has a text, times its repeats."""
    for element in _elements(source, archive.open("content.xml"), b"table-row"):
        row = element.rpartition(b"<table:table-row")[2]
        if b"<text:p" in row or b"string-value" in row:
            size = _with_spaces(row)
            size += sum(int(n) * _with_spaces(cell) for n, cell in _REPEATED_CELL.findall(row))
            yield size * (int(times[1]) if (times := _REPEATED_ROW.search(row)) else 1)


def _with_spaces(text: bytes) -> int:
    return len(text) + sum(map(int, _SPACES.findall(text)))


def _elements(source: Source, file: IO[bytes], name: bytes) -> Iterator[bytes]:
    """Cut XML after each element with a name. None may be over the limit for a cell."""
    end, held = re.compile(rb"</(?:\w+:)?%s>" % name), b""
    while block := file.read(1 << 20):
        *whole, held = end.split(held + block)
        yield from whole
        if _END_OF_CELLS.search(held):
            return
        unpacking.check_cell(source, len(held))


def _named(archive: zipfile.ZipFile, part: str) -> list[zipfile.ZipInfo]:
    return [entry for entry in archive.infolist() if part in entry.filename]


def _too_large(source: Source) -> TweetetlError:
    return TweetetlError(
        f"{source.name} is over the limit for a workbook ({MAX_BYTES >> 30} GB unpacked, "
        f"{MAX_CELLS:,} cells on a sheet). Save the tweets as CSV."
    )
