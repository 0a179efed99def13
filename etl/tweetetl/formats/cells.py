"""Get a column from a `Piece` of an input by its role, such as "text", whatever it is called.

Bytes are decoded once, and the exporter's escapes are undone.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, Ints, flags, lengths
from ..records import STRING
from .inputs import Input
from .layouts.fields import Field
from .layouts.mapping import OURS
from .readers.table import Piece
from .values.escapes import bytes_literals, formula_guards, json_strings, r_characters
from .values.strings import codes, decoded, texts, truths

_IN_EVERY_COLUMN = (bytes_literals, json_strings, r_characters)


class Cells:
    """The columns of some rows of a piece. `rows` are their numbers in it, or None for all.

    `broken` marks the rows in which a column that has been read is not valid UTF-8.
    """

    def __init__(self, piece: Piece, source: Input, rows: Ints | None = None) -> None:
        self.piece, self.mapping, self._input, self._rows = piece, source.mapping, source, rows
        self.count = len(piece.lines if rows is None else rows)
        self.broken = np.zeros(self.count, bool)
        self._columns: dict[str, pa.Array] = {}

    @property
    def origins(self) -> Ints:
        return self.piece.lines if self._rows is None else self.piece.lines[self._rows]

    def among(self, rows: Ints) -> "Cells":
        """Return the cells of a subset of these rows, given by their numbers among them."""
        if len(rows) == self.count:
            return self
        return Cells(self.piece, self._input, rows if self._rows is None else self._rows[rows])

    def stored(self, name: str) -> pa.Array:
        """Return a column by the file's own name, undecoded."""
        return self.piece.column(name, self._rows)

    def column(self, name: str) -> pa.Array:
        """Return a column by the file's own name, with bytes decoded as text."""
        if name not in self._columns:
            cells, broken = decoded(self.stored(name))
            guarded = self.mapping.layout is OURS and self._input.table.delimiter
            self._columns[name] = formula_guards(cells) if guarded else cells
            if broken is not None:
                self.broken |= broken
        return self._columns[name]

    def __getitem__(self, role: str) -> pa.Array:
        """Return each row's first value among a role's columns, or None if the role has none."""
        fields = self.mapping.roles.get(role, ())
        if len(fields) < 2:
            return fields[0].read(self.column) if fields else None
        found = texts(fields[0].read(self.column))
        for field in fields[1:]:
            lacking = lengths(found) == 0
            if role != "text":
                lacking |= flags(pc.equal(found, "NA"))
            if not lacking.any():
                break
            more = texts(field.read(self.column))
            if more.null_count < len(more):
                found = pc.if_else(lacking & flags(more.is_valid()), more, found)
        return found

    def any_of(self, fields: list[Field], tested: bool) -> Flags:
        """Which rows have one of the fields. With `tested`, "false" and "0" count as none."""
        found = np.zeros(self.count, bool)
        for field in fields:
            if len(rest := np.flatnonzero(~found)):
                values = field.read(self.among(rest).column)
                found[rest] = truths(values) if tested or field.equals else flags(values.is_valid())
        return found

    def text(self) -> pa.Array:
        """The post's text. A repost that is cut short or empty gets the whole of its original."""
        text = texts(self["text"])
        original = self["original"]
        if original is not None and original.null_count < len(original):
            start = pc.extract_regex(text, r"^(?P<start>RT @\w+: )").flatten()[0]
            start = pc.if_else(lengths(text) == 0, "", start)
            text = pc.coalesce(pc.binary_join_element_wise(start, texts(original), ""), text)
        for unescape in self.mapping.unescapes:
            text = unescape(text)
        return text

    def user_location(self) -> pa.Array:
        """Null where it is blank. Escapes that a whole file has are undone here too."""
        found = texts(self["user_location"])
        if self.mapping.layout is OURS:
            return found
        for unescape in self.mapping.unescapes:
            found = unescape(found) if unescape in _IN_EVERY_COLUMN else found
        return codes(found)

    def without_prefix(self, role: str) -> pa.Array:
        """Return a role's ids, without any prefix that the exporter writes before them."""
        prefix = self.mapping.layout.id_prefix
        is_handle = role == "user" and "id" not in str(self.mapping.column(role)).lower()
        if not prefix or is_handle:
            return self[role]
        return pc.replace_substring_regex(texts(self[role]), rf"^(?:{prefix})(\d+)$", r"\1")

    def urls(self, rows: Ints) -> pa.Array:
        found = self.among(rows)["url"]
        return pa.nulls(len(rows), STRING) if found is None else texts(found)
