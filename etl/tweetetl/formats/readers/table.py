"""The interface of every reader: a `Table` with the file's own column names.

A table is read as a series of `Piece`s: runs of consecutive rows, small enough for one task. A
`Work` is a function that loads one piece, on whichever thread or process calls it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...arrays import Ints
from ...errors import TweetetlError
from ...options.reading import Reading
from ...records import STRING
from ..sources.source import PIPE, Source
from . import paths

SAMPLE_ROWS = 500
# The reason for a row that is well formed but holds no data, such as a total or a notice.
NOT_DATA = "not_a_tweet"

# Builds the named column, for all the rows (None) or for those with the given numbers.
Columns = Callable[[str, Ints | None], pa.Array]


class EmptyInput(TweetetlError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is empty.")


class Hints(NamedTuple):
    """The options for reading a file, and callbacks that recognise the caller's columns."""

    # Of some column names, those that the caller wants, by role. This finds the header, the right
    # sheet, and the rows in a JSON page.
    match: Callable[[Sequence[str]], dict[str, str]]
    options: Reading
    # Given the first line of a kind of file that never has a header, its column names.
    known_header: Callable[[str], Sequence[str]] = lambda line: ()
    bare_text: bool = False  # Whether a file may be just a text on each line.
    glance: bool = False  # Whether the first rows are all that will be read.


class Rejects(NamedTuple):
    """The numbers of some `lines` that gave no row, why, and those lines as they were written."""

    lines: Ints
    reason: str
    raws: pa.Array


def by_reason(found: Iterable[tuple[int, str, str]]) -> list[Rejects]:
    """Gather rejected lines that are given singly: each one's number, reason and text."""
    gathered: dict[str, list[tuple[int, str]]] = {}
    for line, reason, raw in found:
        gathered.setdefault(reason, []).append((line, raw))
    return [
        Rejects(np.array([line for line, _ in some]), reason, pa.array(raw for _, raw in some))
        for reason, some in gathered.items()
    ]


@dataclass
class Piece:
    """A run of consecutive rows of a table, and the lines among them that gave no row.

    `column(name, rows)` builds a column, and `lines` has each row's line number. Lines count from 1
    at the start of the piece, which is `extent` lines long. A column from a text file may be
    binary, and not yet checked as UTF-8.
    """

    column: Columns
    lines: Ints
    extent: int
    rejects: Sequence[Rejects] = ()
    raw: Callable[[int], str] = lambda line: ""  # A line as it was written, if the reader has it.
    rows_in_cells: list[int] = field(default_factory=list)  # Lines whose quotes enclose whole rows.

    @classmethod
    def of(cls, rows: pa.RecordBatch) -> "Piece":
        return cls(taking(rows.column), np.arange(1, len(rows) + 1), len(rows))

    def moved(self, lines: int) -> "Piece":
        """Return the piece with every line number raised by `lines`."""
        return self.renumbered(lambda numbers: numbers + lines)

    def renumbered(self, change: Callable[[Ints], Ints]) -> "Piece":
        """Return the piece with all its line numbers put through `change`."""
        rejects = [one._replace(lines=change(one.lines)) for one in self.rejects]
        suspects = change(np.array(self.rows_in_cells, np.int64)).tolist()
        return Piece(self.column, change(self.lines), self.extent, rejects, rows_in_cells=suspects)

    def without(self, rows: Ints, reasons: Sequence[str] = ()) -> "Piece":
        """Return the piece without some rows. If their reasons are given, they become rejects."""
        if not len(rows):
            return self
        kept, gone = np.delete(np.arange(len(self.lines)), rows), self.lines[rows].tolist()
        rejects = by_reason(zip(gone, reasons, map(self.raw, gone), strict=False))
        return replace(
            self,
            column=lambda name, among: self.column(name, kept if among is None else kept[among]),
            lines=self.lines[kept],
            rejects=[*self.rejects, *rejects],
        )


def taking(column: Callable[[str], pa.Array]) -> Columns:
    """Adapt a function that builds whole columns to one that can also select rows."""
    return lambda name, rows: column(name) if rows is None else column(name).take(rows)


Work = Callable[[], Piece]


class Table:
    """The base class of readers. A subclass sets `names` and implements `_pieces`.

    Every table can then also give, as columns, the keys of its Hive partition, and a path such as
    `user.id` into a column of objects.
    """

    format: str
    names: list[str]
    types: Mapping[str, pa.DataType] = MappingProxyType({})  # Unless named here, a column is text.
    encoding: str | None = None
    delimiter: str | None = None
    has_any_path = False  # Whether a row may have a key that is not among the names, as in JSON.
    lacks_header = False  # Whether the names look like a row of data.
    repeats_header = False  # Whether a row may be the header again.
    suits_processes = True  # Whether it pays to pickle a piece for another process.
    has_texts = True  # Whether the posts' texts are read. If not, a piece can have more rows.
    # What an earlier command stored with the rows. A pipe has it only after its last piece.
    provenance: dict[str, Any] | None = None

    def __init__(self, source: Source) -> None:
        self.source = source

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        """Yield a loader for each piece, in order. Slow work belongs in the loaders."""
        raise NotImplementedError

    def _first_rows(self) -> Piece | None:
        """Return the first piece with every column, or None. An override may read less."""
        return next((work() for work in self._pieces(self.names)), None)

    @property
    def columns(self) -> list[str]:
        """The column names and Hive partition keys that hold all of the data once."""
        return list(dict.fromkeys([*self.names, *self.source.partition]))

    @property
    def can_reread(self) -> bool:
        return self.source.path != PIPE

    @property
    def kind(self) -> object:
        """A value that is equal for tables whose pieces can be joined."""
        return type(self), self.types, self.repeats_header and self.names

    def look_through(self, most_bytes: float) -> bool:
        """Scan for column names that the first rows lack, add them, and return whether any were."""
        return False

    def link(self, links: Mapping[str, str]) -> None:
        """Join rows to lookup lists stored with them, such as of users. Only JSON has these."""

    def holder(self, path: str) -> str | None:
        """Return the column named `path`, or else the one whose objects would hold it, or None."""
        if path in self.names or self.has_any_path:
            return path
        return max((n for n in self.names if path.startswith(f"{n}.")), key=len, default=None)

    def first_rows(self) -> Piece:
        return self._with_paths(self._first_rows() or self.no_rows())

    def no_rows(self) -> Piece:
        nothing = taking(lambda name: pa.nulls(0, self.types.get(name, STRING)))
        return Piece(nothing, np.arange(0), 0)

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        """Yield a loader for each piece, in order. Each piece can give the `wanted` columns."""
        inside = (name for name in wanted if not self._is_partition(name))
        stored = list(dict.fromkeys(filter(None, map(self.holder, inside))))
        for work in self._pieces(stored or self.names[:1]):
            yield work if set(stored) == set(wanted) else partial(self._finish, work)

    def load_together(self, works: Sequence[Work], origins: Sequence[int]) -> Piece | None:
        """Optional: load several whole tables of this `kind` as one piece, if that is quicker.

        Each one's line numbers are raised by its origin.
        """
        return None

    def _is_partition(self, name: str) -> bool:
        return name in self.source.partition and name not in self.names

    def _finish(self, work: Work) -> Piece:
        return self._with_paths(work())

    def _with_paths(self, piece: Piece) -> Piece:
        objects = cache(lambda holder: paths.ObjectColumn(piece.column(holder, None)))

        def column(name: str, rows: Ints | None) -> pa.Array:
            holder = None if self._is_partition(name) else self.holder(name)
            if holder is None:
                constant = pa.scalar(self.source.partition.get(name), STRING)
                return pa.repeat(constant, len(piece.lines if rows is None else rows))
            if holder == name:
                return piece.column(name, rows)
            return objects(holder).at(name[len(holder) + 1 :], rows)

        return replace(piece, column=column)


def raw_text(data: bytes | memoryview) -> str:
    """Decode a line that could not be read, escaping any bad bytes, for the rejects file."""
    return bytes(data).decode(errors="backslashreplace").strip("\r\n")


def concatenated(pieces: Sequence[Piece]) -> Piece:
    """One piece with the rows of several, which must be of tables of the same `kind`."""
    full = [piece for piece in pieces if len(piece.lines)] or pieces[:1]
    every = taking(lambda name: pa.concat_arrays([piece.column(name, None) for piece in full]))
    return Piece(
        every if full[1:] else full[0].column,
        np.concatenate([piece.lines for piece in full]),
        sum(piece.extent for piece in pieces),
        [reject for piece in pieces for reject in piece.rejects],
        rows_in_cells=[line for piece in pieces for line in piece.rows_in_cells],
    )
