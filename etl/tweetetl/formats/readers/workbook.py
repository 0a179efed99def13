"""Spreadsheets, through calamine. The rows are on whichever sheets have the fullest header."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from ...errors import TweetetlError
from ...records import STRING
from ..sources.source import Source
from .header import distinct, given_names, header_row, is_total, is_units, looks_like_data, plain
from .table import NOT_DATA, SAMPLE_ROWS, EmptyInput, Hints, Piece, Table, Work, taking
from .workbook_sizes import check_repeats, check_size, read_whole

_BATCH = 16384


def _text(cell: Any) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        # Past 15 digits a spreadsheet's number is rounded, and must not pass for an exact id.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14e}"
    return str(cell) if cell != "" else None


def _first_rows_only(data: bytes) -> bytes:
    """An .xlsx file cut down to the start of each sheet, as calamine loads no less than a sheet."""
    archive, parts = zipfile.ZipFile(io.BytesIO(data)), {}
    names = [name for name in archive.namelist() if name.endswith((".xml", ".rels"))]
    for name in names:
        if "worksheets/" in name:
            start = archive.open(name).read(1 << 19)
            is_all = len(start) < 1 << 19 or b"</row>" not in start
            cut_short = start[: start.rfind(b"</row>")] + b"</row></sheetData></worksheet>"
            parts[name] = archive.read(name) if is_all else cut_short
    used = re.findall(rb't="s"[^>]*><v>(\d+)', b"".join(parts.values()))
    wanted = max(map(int, used), default=0) + 2
    for name in (name for name in names if "sharedStrings" in name):
        file, blocks = archive.open(name), []
        while wanted > 0 and (block := file.read(1 << 20)):
            blocks.append(block)
            wanted -= block.count(b"</si>")
        if wanted <= 0:
            parts[name] = b"".join(blocks).rpartition(b"</si>")[0] + b"</si></sst>"
    with zipfile.ZipFile(small := io.BytesIO(), "w") as copy:
        for name in names:
            copy.writestr(name, parts.get(name) or archive.read(name))
    return small.getvalue()


class _Sheet(NamedTuple):
    cells: Any  # calamine's.
    names: list[str]
    score: int  # How many wanted columns its header names.
    above: int  # How many rows stand above the data.
    first_row: list[str]


class Workbook(Table):
    format, repeats_header, suits_processes = "workbook", True, False

    def __init__(self, source: Source, hints: Hints) -> None:
        super().__init__(source)
        self._hints = hints
        self._sheets: list[_Sheet] | None = self._load()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sheets": None}

    def _load(self) -> list[_Sheet]:
        """Load the sheet with the fullest header, and any like it, under that header's names."""
        name, match = self.source.name, self._hints.match
        data = read_whole(self.source)
        try:
            check_size(self.source, data)
            if self._hints.glance and b"xl/workbook.xml" in data[-(1 << 20) :]:
                data = _first_rows_only(data)
            check_repeats(self.source, data)
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            loaded = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            sheets = [self._with_header(cells) for cells in loaded if cells.height]
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise TweetetlError(f"Cannot read {name} as a workbook: {error}.") from error
        if not sheets:
            raise EmptyInput(name)
        best = max(sheets, key=lambda sheet: (sheet.score, sheet.cells.height))
        if columns := self._hints.options.get("columns"):
            self.names = given_names(columns, len(best.names), name)
            return [s._replace(names=self.names) for s in sheets if len(s.names) == len(best.names)]
        self.names, roles = best.names, match(best.names)
        self.lacks_header = looks_like_data(best.names, best.score)

        def renamed(sheet: _Sheet) -> _Sheet:
            ours = {plain(name): name for name in best.names}
            ours |= {plain(name): roles[role] for role, name in match(sheet.names).items()}
            return sheet._replace(names=[ours.get(plain(name), name) for name in sheet.names])

        return [
            sheet if sheet.names == best.names else renamed(sheet)
            for sheet in sheets
            if sheet.names == best.names or (roles and set(match(sheet.names)) == set(roles))
        ]

    def _with_header(self, cells: Any) -> _Sheet:
        top = [_texts(row) for row in cells.to_python(False, 70)]
        if self._hints.options.get("columns"):
            return _Sheet(cells, distinct([""] * len(top[0])), 0, 0, top[0])
        at, score = header_row(top[:50], self._hints)
        below = top[at + 1 :]
        units = bool(below) and is_units(below[0], [row for row in below[1:] if any(row)])
        first_row = next(filter(any, below[units:]), [])
        return _Sheet(cells, distinct(top[at]), score, at + 1 + units, first_row)

    def _first_rows(self) -> Piece:
        self._sheets = self._sheets or self._load()
        sheet = max(self._sheets, key=lambda sheet: sheet.cells.height > sheet.above)
        return self._parse(
            sheet.cells.to_python(False, SAMPLE_ROWS), sheet.above, sheet.names, None
        )

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        for sheet in self._sheets or self._load():
            rows = sheet.cells.to_python(False)
            for start in range(0, len(rows), _BATCH):
                self.source.done = start / len(rows)
                first_row = sheet.first_row if start + _BATCH >= len(rows) else None
                batch = rows[start : start + _BATCH]
                yield partial(self._parse, batch, sheet.above - start, sheet.names, first_row)
        self._sheets = None

    def _parse(
        self, cells: list[list[Any]], skip: int, names: list[str], first_row: list[str] | None
    ) -> Piece:
        """Turn rows of cells into a piece, leaving out the first `skip` and any empty ones.

        `first_row` is given with the end of a sheet, to recognise a row of totals by.
        """
        lines = [n for n, row in enumerate(cells, 1) if n > skip and row.count("") < len(row)]

        def column(name: str) -> pa.Array:
            if name not in names:
                return pa.nulls(len(lines), STRING)
            at = names.index(name)
            return pa.array([_text(cells[line - 1][at]) for line in lines], STRING)

        piece = Piece(taking(column), np.array(lines, np.int64), len(cells))
        piece.raw = lambda line: ",".join(_texts(cells[line - 1]))
        if first_row and lines and is_total(_texts(cells[lines[-1] - 1]), first_row):
            return piece.without(np.array([len(lines) - 1]), [NOT_DATA])
        return piece


def _texts(row: list[Any]) -> list[str]:
    return [_text(cell) or "" for cell in row]
