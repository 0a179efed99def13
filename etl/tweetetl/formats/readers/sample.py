"""The first rows of a table as text, from which its columns' roles are guessed."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..values.strings import codes, decoded
from . import paths
from .table import SAMPLE_ROWS, Piece, Table

_LOOK_ROWS = 50_000
_OBJECTS = 30


class Sample:
    """A table's first rows, as text. Nothing is read until it is asked for."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._cells: dict[str, pa.Array] = {}
        self._later: dict[str, pa.Array] = {}

    @cached_property
    def _piece(self) -> Piece:
        return self.table.first_rows()

    def __len__(self) -> int:
        return min(len(self._piece.lines), SAMPLE_ROWS)

    def is_typical(self, rows: int) -> bool:
        """Whether the sample has at least `rows` rows, or has never been read."""
        return "_piece" not in vars(self) or len(self) >= rows

    @cached_property
    def names(self) -> list[str]:
        """The table's columns, and the paths into those whose cells hold objects."""
        found = [*self.table.names, *self.table.columns]
        for name in () if self.table.has_any_path else self.table.names:
            if self.holds_objects(name):
                tree: paths.Tree = {}
                for value in paths.ObjectColumn(self.values(name)[:_OBJECTS]).objects():
                    paths.learn(tree, value if isinstance(value, dict) else {})
                found += [".".join([name, *keys]) for keys, _ in paths.paths_in(tree)]
        return list(dict.fromkeys(found))

    def cells(self, name: str) -> pa.Array:
        """A cell for each row, null where it is blank or says "NA" or the like."""
        if name not in self._cells:
            self._cells[name] = _as_text(self._piece.column(name, np.arange(len(self))))
        return self._cells[name]

    def values(self, name: str) -> pa.Array:
        """The cells that have a value, including any that `look_further` found."""
        return self._later[name] if name in self._later else self.cells(name).drop_null()

    def share(self, name: str, pattern: str) -> float:
        """How many of a column's values match a regular expression, from 0 to 1."""
        return pc.mean(pc.match_substring_regex(self.values(name), pattern)).as_py() or 0.0

    def holds_objects(self, name: str) -> bool:
        first = self.values(name)[:1].to_pylist()
        return bool(first) and first[0][-1] in "})" and self.share(name, paths.OBJECT) > 0.5

    def may_hold_objects(self, name: str) -> bool:
        return not len(self.values(name)) or self.holds_objects(name)

    def look_further(self, names: Sequence[str]) -> None:
        """Read on, for values in those columns that have none in the first rows."""
        empty = [name for name in names if name not in self._later and not len(self.values(name))]
        if not (empty and self.table.can_reread):
            return
        parts: dict[str, list[pa.Array]] = {name: [self.values(name)] for name in empty}
        left = _LOOK_ROWS
        for work in self.table.pieces(empty):
            piece = work()
            rows = np.arange(min(len(piece.lines), left))
            for name, found in parts.items():
                found.append(_as_text(piece.column(name, rows)).drop_null()[:SAMPLE_ROWS])
            if not (left := left - len(rows)):
                break
        self._later |= {name: pa.concat_arrays(p)[:SAMPLE_ROWS] for name, p in parts.items()}


def _as_text(column: pa.Array) -> pa.Array:
    try:
        return codes(decoded(column)[0])
    except pa.ArrowException:  # A type that has no text cannot have a role either.
        return pa.nulls(len(column), pa.string())
