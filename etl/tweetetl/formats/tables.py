"""What every format's reader gives: a table under its own column names, in pieces."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..arrays import Ints
from ..errors import TweetetlError


class EmptyInput(TweetetlError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is empty.")


Columns = Callable[[str, Ints | None], pa.Array]


class Reject(NamedTuple):
    line: int
    reason: str
    raw: str


@dataclass
class Piece:
    """Some rows. `lines` count from 1 at the start of the piece, which is `extent` lines long.

    `column` builds a column when asked, for all the rows or only some. One from a text file may
    be binary, and not yet checked.
    """

    column: Columns
    lines: Ints
    extent: int
    rejects: list[Reject] = field(default_factory=list)

    @classmethod
    def of(cls, rows: pa.RecordBatch) -> "Piece":
        return cls(taking(rows.column), np.arange(1, len(rows) + 1), len(rows))

    def moved(self, lines: int) -> "Piece":
        rejects = [reject._replace(line=reject.line + lines) for reject in self.rejects]
        return Piece(self.column, self.lines + lines, self.extent, rejects)


def taking(column: Callable[[str], pa.Array]) -> Columns:
    """For a reader that can build only whole columns."""
    return lambda name, rows: column(name) if rows is None else column(name).take(rows)


Work = Callable[[], Piece]


class Table:
    """`pieces` reads in order, and leaves the slow part of each piece for any thread to do."""

    names: list[str]
    types: Mapping[str, pa.DataType] = MappingProxyType({})  # Unless named here, a column is text.
    roles: Mapping[str, str] = MappingProxyType({})  # Those that the format itself settles.
    pieces_travel = True  # Whether it pays to pickle a piece for another process.
    repeats_header = False  # Whether a row may be the header again.
    # What an earlier command stored with the rows. A pipe has it only after its last piece.
    provenance: dict[str, Any] | None = None

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        raise NotImplementedError

    @property
    def kind(self) -> object:
        """Equal for tables whose pieces can be joined end to end."""
        return type(self), self.types, self.repeats_header and self.names

    def join(self, pieces: Sequence[Piece]) -> Piece:
        full = [piece for piece in pieces if len(piece.lines)] or pieces[:1]
        return Piece(
            self._join_columns([piece.column for piece in full]) if full[1:] else full[0].column,
            np.concatenate([piece.lines for piece in full]),
            sum(piece.extent for piece in pieces),
            [reject for piece in pieces for reject in piece.rejects],
        )

    def _join_columns(self, parts: Sequence[Any]) -> Columns:
        return taking(lambda name: pa.concat_arrays([column(name, None) for column in parts]))


def raw_text(data: bytes | memoryview) -> str:
    return bytes(data).decode(errors="backslashreplace").strip("\r\n")
