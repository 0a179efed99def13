"""Spreadsheets, through calamine. The tweets are on whichever sheets have the fullest header."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from ..errors import TweetetlError
from ..records import STRING
from .columns import Aliases, distinct, header_row, match, plain
from .sources import WORKBOOK_PARTS, Source
from .tables import EmptyInput, Piece, Table, Work, taking

MAX_UNPACKED_BYTES = 2 << 30
MAX_CELLS = 50_000_000
_BATCH = 16384
_CORNER = re.compile(rb'<(?:\w+:)?(?:dimension ref="[A-Z]+\d+:|c r=")([A-Z]{1,3})(\d+)"')


def _text(cell: Any) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        # Past 15 digits a spreadsheet's number is rounded, and must not pass for an exact id.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14e}"
    return str(cell) if cell != "" else None


def _check_size(data: bytes, name: str) -> None:
    """calamine holds a whole sheet in memory, empty cells included."""
    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    if not WORKBOOK_PARTS & set(archive.namelist()):
        raise TweetetlError(f"{name} is a zip inside an archive. Unpack the outer one first.")
    too_large = sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES
    for entry in archive.infolist():
        if "worksheets/" in entry.filename and not too_large:
            for letters, rows in _CORNER.findall(archive.open(entry).read(1 << 16)):
                width = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
                too_large |= width * int(rows) > MAX_CELLS
    if too_large:
        raise TweetetlError(
            f"{name} is over the limit for a workbook ({MAX_UNPACKED_BYTES >> 30} GB unpacked, "
            f"{MAX_CELLS:,} cells on a sheet). Save the tweets as CSV."
        )


class Workbook(Table):
    repeats_header, pieces_travel = True, False

    def __init__(self, source: Source, aliases: Aliases) -> None:
        self._source, self._aliases = source, aliases
        self._sheets: list[tuple[Any, int, dict[str, int]]] | None = self._load()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sheets": None}

    def _load(self) -> list[tuple[Any, int, dict[str, int]]]:
        """Each sheet of tweets, the index of its header row, and where it has each column."""
        name = self._source.name
        data = b"".join(islice(self._source.blocks(1 << 24), MAX_UNPACKED_BYTES >> 24))
        found = []
        try:
            _check_size(data, name)
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            for title in book.sheet_names:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                top = [[str(cell) for cell in row] for row in sheet.to_python(False, 50)]
                if top:
                    at, score = header_row(top, self._aliases)
                    found.append((score, distinct(top[at]), sheet, at))
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise TweetetlError(f"Cannot read {name} as a workbook: {error}.") from error
        if not found:
            raise EmptyInput(name)
        self.names = max(found, key=lambda candidate: (candidate[0], candidate[2].height))[1]
        roles, sheets = match(self.names, self._aliases), []
        for _, names, sheet, at in found:
            theirs = match(names, self._aliases)
            if names == self.names or (roles and set(theirs) == set(roles)):
                same = match(names, {name: plain(name) for name in self.names})
                same |= {roles[role]: name for role, name in theirs.items()}
                where = {name: names.index(name) for name in self.names if name in names}
                sheets.append(
                    (sheet, at, {ours: names.index(name) for ours, name in same.items()} | where)
                )
        return sheets

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        sheets, self._sheets = self._sheets or self._load(), None
        for sheet, header, where in sheets:
            rows = sheet.to_python(False)
            for start in range(0, len(rows), _BATCH):
                self._source.done = start / len(rows)
                yield partial(self._parse, rows[start : start + _BATCH], header + 1 - start, where)

    def _parse(self, cells: list[list[Any]], skip: int, where: dict[str, int]) -> Piece:
        lines = [n for n, row in enumerate(cells, 1) if n > skip and row.count("") < len(row)]

        def column(name: str) -> pa.Array:
            if (at := where.get(name)) is None:
                return pa.nulls(len(lines), STRING)
            return pa.array([_text(cells[line - 1][at]) for line in lines], STRING)

        return Piece(taking(column), np.array(lines, np.int64), len(cells))
