"""The options of the commands whose output is for a paper: counts, maps and releases."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from . import Option
from .pipeline import OwnAreas, Running, Scheduling, Writing
from .types import GazetteerLike, PathLike

LEAST_AUTHORS = 5


class Counting(TypedDict, total=False):
    by: Annotated[
        Literal["city", "area", "country"] | None,
        Option("The place to count by. Default: city, or area with --areas."),
    ]
    per: Annotated[Literal["day", "week", "month"] | None, Option("Count by time too, in UTC.")]
    term: Annotated[
        Sequence[str],
        Option(
            "Add the share of authors who used a word, phrase or #tag. May be repeated.", (), "WORD"
        ),
    ]
    min_authors: Annotated[int, Option("Withhold a cell with fewer.", LEAST_AUTHORS, least=1)]
    list_withheld: Annotated[bool, Option("Give each withheld cell a row, with empty counts.")]
    map: Annotated[
        PathLike | None, Option("Draw a map, as .png, .svg or .pdf.", metavar="FILE", writes=True)
    ]
    gazetteer: Annotated[
        "GazetteerLike | None",
        Option("Where the cities are. Default: as geocode was told.", None, "NAME|FILE"),
    ]


class CountOptions(Counting, OwnAreas, Writing, Running): ...


class ShareOptions(Scheduling, total=False):
    label: Annotated[
        Literal["city", "area", "country"] | None,
        Option("The place to publish. Default: area, if the split has areas, or else city."),
    ]
    min_authors: Annotated[
        int, Option("Leave out a label with fewer. 5 or more.", LEAST_AUTHORS, least=LEAST_AUTHORS)
    ]
    no_ids: Annotated[bool, Option("Leave out the ids, which lead back to posts and authors.")]
