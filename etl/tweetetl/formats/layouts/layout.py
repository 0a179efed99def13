"""`Layout`: how to recognise one exporter's files, and where they keep each role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..readers.header import plain
from ..values.escapes import Unescape
from .fields import Field


@dataclass(frozen=True, eq=False)
class Layout:
    """The description of one exporter's files. Roles that it leaves out are guessed as usual.

    Alternatives stand between bars, as in "full_text | text". Each is a `Field`.
    """

    name: str
    note: str  # One line for the manual and for `inspect`.
    # The columns that tell it. One alternative must have all of its names.
    signs: str = ""
    # For each role in `roles.py`, where it is. A row takes the first alternative that has a value.
    roles: Mapping[str, str] = field(default_factory=dict)
    latitude_first: str = ""  # Its other positions put longitude first.
    ignored: str = ""  # Columns that are not what their names suggest.
    posts: str = ""  # In JSON, an object with none of these is not a post.
    # How to undo what it did to texts. The first serves whose pattern the texts match.
    unescapes: Mapping[Unescape, str] = field(default_factory=dict)
    id_prefix: str = ""  # A pattern for what it writes before an id.
    exact_points: bool = False  # It never passes off a box's corner or centre as a point.
    gives_corners: bool = False  # It always does, and may leave out the box.
    # Lists beside the posts, and the column that holds the id of each post's entry in them.
    links: Mapping[str, str] = field(default_factory=dict)
    # How a file's name starts, and that of the file beside it which has those lists.
    companion: tuple[str, str] | None = None
    # If it writes no header: patterns for its first line, each with the names of the columns.
    headers: Mapping[str, str] = field(default_factory=dict)

    def is_in(self, names: set[str]) -> bool:
        """Whether a table with these column names, as `plain` gives them, is from this exporter."""
        return any({*map(plain, signs.split())} <= names for signs in alternatives(self.signs))

    def fields(self, role: str) -> list[Field]:
        return [Field.parse(one) for one in alternatives(self.roles.get(role, ""))]


def alternatives(declared: str) -> Sequence[str]:
    return declared.split(" | ") if declared else ()
