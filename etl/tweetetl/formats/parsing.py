"""Turn raw rows from a reader into a `Batch` of records, with the standard columns and types.

Positions are parsed first. The other columns are parsed only for the rows that are still wanted.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, Floats, flags
from ..records import (
    MAPPED,
    ORIGIN,
    STRING,
    TIMESTAMP,
    UNREADABLE,
    Batch,
    Dropped,
    count_sources,
    in_order,
    origin_of,
    select,
    sources_of,
)
from .cells import Cells
from .inputs import Input
from .joined import each_post
from .locating import positions_of
from .readers.header import repeated_headers
from .readers.table import NOT_DATA, Piece, Work, concatenated
from .values import ids, strings, times
from .values.numbers import numbers

_ROW = "__row"  # A row's number in its piece, while it lacks most of its columns.

Part = tuple[Input, Work]


class PositionFilter(NamedTuple):
    """A stage, `by_position`, to apply as soon as positions are parsed. By default it does nothing.

    The rows that it drops need no more parsing, unless `keep_rejects` asks for their columns.
    """

    keep_rejects: bool
    by_position: Callable[[Batch], Batch] = Batch.drop


def parse(parts: Sequence[Part], position_filter: PositionFilter) -> tuple[Batch, int]:
    """Load some pieces, which must be of inputs of one `kind`, and parse them as one batch.

    Lines are numbered from each input's first piece here. Also returns how many lines of the last
    input were read.
    """
    inputs, lines = {one.number: one for one, _ in parts}, Counter[int]()
    last, origins = parts[-1][0], [origin_of(number, 0) for number in inputs]
    works = [work for _, work in parts]
    if 1 < len(inputs) == len(parts) and (piece := last.table.load_together(works, origins)):
        return _Parser(inputs, _only_posts(piece, last)).parse(position_filter), 0
    pieces = []
    for one, work in parts:
        pieces.append(_only_posts(work(), one).moved(origin_of(one.number, lines[one.number])))
        lines[one.number] += pieces[-1].extent
    return _Parser(inputs, concatenated(pieces)).parse(position_filter), lines[last.number]


def _only_posts(piece: Piece, source: Input) -> Piece:
    """Reject a stream's notices and likes, and reposts that have no content of their own."""
    mapping, cells = source.mapping, Cells(piece, source)
    if not mapping.posts:
        return piece
    others = np.flatnonzero(~cells.any_of(mapping.posts, tested=False))
    reposts = cells.among(others).any_of(mapping.roles.get("repost", []), tested=True)
    return piece.without(others, np.where(reposts, "retweet", NOT_DATA).tolist())


class _Parser:
    """Parses one piece, whose line numbers have been replaced by origins (input and line)."""

    def __init__(self, inputs: dict[int, Input], piece: Piece) -> None:
        self.inputs, self.first = inputs, next(iter(inputs.values()))
        self.mapping, self.schema, table = self.first.mapping, self.first.schema, self.first.table
        if table.repeats_header:
            stored = [name for name in self.mapping.wanted if name in table.names]
            piece = piece.without(repeated_headers(piece, table.names, stored, self._file_of))
        if self.mapping.joined_posts:
            piece = each_post(piece, self.mapping.joined_posts)
        self.piece, self.cells = piece, Cells(piece, self.first)

    def _file_of(self, origin: int) -> str:
        return self.inputs[int(sources_of(np.array(origin)))].source.name

    def parse(self, position_filter: PositionFilter) -> Batch:
        piece = self.piece
        working = {ORIGIN: piece.lines, _ROW: np.arange(len(piece.lines))}
        rows = pa.record_batch(positions_of(self.cells, self.inputs) | working)
        rejects = tuple(_rejected(piece))
        read = np.concatenate([piece.lines, *(drop.origins for drop in rejects)])
        tallies = count_sources("read", sources_of(read))
        tallies += count_sources("rows_in_cells", sources_of(np.array(piece.rows_in_cells, int)))
        batch = position_filter.by_position(Batch(rows, rejects, tallies))
        dropped = tuple(
            self._parse_dropped(drop, position_filter.keep_rejects) for drop in batch.dropped
        )
        rows, broken, notes = self._parse_other_columns(batch.rows)
        batch = replace(batch, rows=rows, dropped=dropped)
        for what, mask in notes.items():
            batch = batch.tally(what, mask)
        return batch.drop(bad_encoding=broken)

    def _cells_of(self, rows: pa.RecordBatch) -> Cells:
        numbers = None if len(rows) == self.cells.count else rows[_ROW].to_numpy()
        return Cells(self.piece, self.first, numbers)

    def _parse_dropped(self, drop: Dropped, whole: bool) -> Dropped:
        """Give rows dropped by position every column if `whole`, or else what the map needs."""
        if _ROW not in drop.rows.schema.names or not (whole or drop.reason in MAPPED):
            return drop
        if whole:
            rows = self._parse_other_columns(select(drop.rows, drop.mask))[0]
        else:
            rows = select(drop.rows.select(["lat", "lon", ORIGIN, _ROW]), drop.mask)
            known = "user" in self.mapping.roles
            users = _authors(self._cells_of(rows)) if known else pa.nulls(len(rows), STRING)
            rows = rows.append_column("user", users)
        return Dropped(drop.reason, rows, np.ones(len(rows), bool))

    def _parse_other_columns(
        self, rows: pa.RecordBatch
    ) -> tuple[pa.RecordBatch, Flags, dict[str, Flags]]:
        """Add the remaining columns to rows that so far have only a position and its labels.

        Also returns a mask of the rows that are not valid UTF-8, and masks of those to warn of, by
        the warning's name.
        """
        cells, roles = self._cells_of(rows), self.mapping.roles
        columns = {
            name: strings.texts(cells.column(theirs))
            if self.schema[name] == STRING
            else cells.stored(theirs)
            for name, theirs in self.mapping.extras.items()
        }
        unparsed = (set(roles) & set(self.schema)) - set(rows.schema.names)
        columns |= {role: parse(cells) for role, parse in _PARSERS.items() if role in unparsed}
        notes = {"bad_position": flags(pc.equal(rows["geo_source"], UNREADABLE))}
        if "id" in roles:
            columns["id"], notes["rounded_id"] = ids.ids(cells.without_prefix("id"), cells.urls)
        if "created_at" in roles:
            columns["created_at"], notes["bad_date"] = self._timestamps(cells)
        if self.mapping.ids_give_times and "created_at" in roles:
            ahead = np.nan_to_num(times.zone_errors(columns["created_at"], columns["id"]))
            errors = pa.array((ahead * 1e6).astype("m8[us]"))
            columns["created_at"] = pc.subtract(columns["created_at"], errors).cast(TIMESTAMP)
            notes["local_time"] = ahead != 0
        filled = {
            name: columns[name] if name in columns else pa.nulls(len(rows), kind)
            for name, kind in self.schema.items()
        }
        known = {name: rows[name] for name in rows.schema.names if name != _ROW}
        known |= {axis: _nullable(rows[axis].to_numpy()) for axis in ("lat", "lon")}
        return in_order(filled | known), cells.broken, notes

    def _timestamps(self, cells: Cells) -> tuple[pa.Array, Flags]:
        """Return each row's time in UTC, and a mask of the cells that could not be read.

        One input may put the day first and the next the month, so ambiguous dates are read by
        input.
        """

        def read(some: Cells, order: times.Order) -> tuple[pa.Array, Flags]:
            zone = self.first.options.get("timezone")
            zones = None if self.mapping.ids_give_times else some["zone"]
            zones = pa.repeat(zone, some.count) if zone else zones
            return times.timestamps(some["created_at"], some["hour"], zones, order)

        with suppress(_AmbiguousDate):
            return read(cells, _raise_ambiguous if len(self.inputs) > 1 else self.first.date_order)
        sources = sources_of(cells.origins)
        found = [
            read(cells.among(np.flatnonzero(sources == number)), self.inputs[number].date_order)
            for number in np.unique(sources).tolist()
        ]
        stamps, unread = zip(*found, strict=True)
        return pa.concat_arrays(stamps), np.concatenate(unread)


class _AmbiguousDate(Exception):
    pass


def _raise_ambiguous(date: str) -> str:
    raise _AmbiguousDate


def _rejected(piece: Piece) -> Iterable[Dropped]:
    for lines, reason, raws in piece.rejects:
        rows = pa.record_batch({ORIGIN: lines, "raw": raws})
        yield Dropped(reason, rows, np.ones(len(rows), bool))


def _nullable(numbers: Floats) -> pa.Array:
    return pa.array(numbers, from_pandas=True)


def _authors(cells: Cells) -> pa.Array:
    return ids.authors(cells.without_prefix("user"))


_PARSERS: dict[str, Callable[[Cells], pa.Array]] = {
    "user": _authors,
    "text": Cells.text,
    "lang": lambda cells: strings.languages(cells["lang"]),
    "user_location": Cells.user_location,
    "user_timezone": lambda cells: strings.codes(cells["user_timezone"]),
    "geo_confidence": lambda cells: _nullable(numbers(cells["geo_confidence"])[0]),
    "repost": lambda cells: pa.array(cells.any_of(cells.mapping.roles["repost"], tested=True)),
    "country": lambda cells: strings.codes(cells["country"]),
    "city": lambda cells: strings.codes(cells["city"]),
    "distance_km": lambda cells: _nullable(numbers(cells["distance_km"])[0]),
    "clean_text": lambda cells: strings.texts(cells["clean_text"]),
    "hashtags": lambda cells: strings.word_lists(cells["hashtags"]),
    "mentions": lambda cells: strings.word_lists(cells["mentions"]),
}
