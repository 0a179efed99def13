"""How to read an input, where the defaults will not do."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from . import Option


def _column(content: str) -> Option:
    return Option(f"The column with the {content}.", metavar="NAME")


class Reading(TypedDict, total=False):
    """The options of every command that reads posts."""

    text_col: Annotated[str | None, _column("text")]
    lat_col: Annotated[str | None, _column("latitude")]
    lon_col: Annotated[str | None, _column("longitude")]
    point_col: Annotated[str | None, _column("whole position in each cell")]
    user_col: Annotated[str | None, _column("author")]
    id_col: Annotated[str | None, _column("tweet's id")]
    date_col: Annotated[str | None, _column("date and time")]
    lang_col: Annotated[str | None, _column("language tag")]
    city_col: Annotated[str | None, _column("city label")]
    location_col: Annotated[str | None, _column("profile's location")]
    profile_zone_col: Annotated[str | None, _column("profile's time zone")]
    keep: Annotated[Sequence[str], Option("Carry it along. May be repeated.", (), "COLUMN")]
    keep_columns: Annotated[bool, Option("Carry every column along.")]
    columns: Annotated[
        str | Sequence[str] | None,
        Option("Their names, for a file with no header.", metavar="A,B,C"),
    ]
    delimiter: Annotated[
        str | None, Option("What separates fields, such as ; or tab.", metavar="C")
    ]
    escape: Annotated[str | None, Option("What escapes a quote, such as a backslash.", metavar="C")]
    encoding: Annotated[
        str | None, Option("Such as cp1252, if detection is wrong.", metavar="NAME")
    ]
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option("How to read 03/04/16.")]
    point_order: Annotated[Literal["latlon", "lonlat"] | None, Option("How to read [48.1, 11.6].")]
    timezone: Annotated[
        str | None, Option("Of times that name none, such as Europe/London.", metavar="ZONE")
    ]
    strict: Annotated[bool, Option("Stop at the first bad row.")]
    allow_bad_rows: Annotated[bool, Option("Go on without the bad rows, however many.")]
