"""Where a role's value comes from: a column, several joined, or a test of one."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..values.strings import labels, texts


class Field(NamedTuple):
    """One or more columns that give a value.

    `around` holds the text before, between and after the columns, if they are to be joined. With
    `equals`, the value is whether the cell equals that.
    """

    columns: tuple[str, ...]
    around: tuple[str, ...] = ()
    equals: str | None = None

    @classmethod
    def parse(cls, declared: str) -> "Field":
        """From `user.id`, from `{title}: {body}`, or from `verb=share`, which is true or false."""
        template, tested, equals = declared.partition("=")
        parts = re.split(r"\{(.*?)\}", template)
        field = cls(tuple(parts[1::2]), tuple(parts[::2])) if parts[1:] else cls((template,))
        return field._replace(equals=equals if tested else None)

    @classmethod
    def of(cls, column: str) -> "Field":
        return cls((column,))

    def read(self, column: Callable[[str], pa.Array]) -> pa.Array:
        """The field's values, given a function from a column's name to its cells."""
        found = column(self.columns[0])
        if self.around:
            parts: list[pa.Array | str] = [self.around[0]]
            for name, after in zip(self.columns, self.around[1:], strict=True):
                parts += [texts(column(name)), after]
            found = labels(pc.binary_join_element_wise(*parts, "", null_handling="replace"))
        return found if self.equals is None else pc.equal(texts(found), self.equals)

    def __str__(self) -> str:
        return " + ".join(self.columns) + ("" if self.equals is None else f" = {self.equals}")
