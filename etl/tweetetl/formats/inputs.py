"""One input as batches of records: its table's columns, matched to their roles and parsed."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, Ints, bytes_of, flags
from ..errors import TweetetlError
from ..records import ORIGIN, STRING, Batch, Dropped, in_order, origin_of
from . import dates, values
from .columns import Layout, plain
from .options import Reading
from .places import centres
from .sources import PIPE, Source
from .tables import Piece, Table

_ROW = "__row"
_ORDER_LOCK = threading.Lock()


class Screen(NamedTuple):
    """Stages that look only at a position or a language tag. Rows they drop need no more parsing.

    With `whole_drops`, they get the rest of their columns all the same.
    """

    whole_drops: bool
    by_position: Callable[[Batch], Batch] = Batch.drop
    by_tag: Callable[[Batch], Batch] | None = None


class Opened(NamedTuple):
    source: Source
    table: Table
    layout: Layout


class Parsed(NamedTuple):
    """A piece's records. Their origins are still line numbers within the piece."""

    batch: Batch
    number: int
    extent: int


class Input:
    """`schema` is common to all the inputs of a job. A column that this one lacks is null."""

    def __init__(
        self, number: int, opened: Opened, schema: dict[str, pa.DataType], options: Reading
    ) -> None:
        self.number, self.schema = number, schema
        self.source, self.table, self.layout = opened
        self._order: str | None = options.get("date_order")

    def pieces(self, screen: Screen) -> Iterator[Callable[[], Parsed]]:
        """At least one, so that even an input with no rows shows its columns."""
        work = None
        for work in self.table.pieces(self.layout.wanted):
            yield partial(self._parse, work, screen)
        if work is None:
            kinds = {name: self.table.types.get(name, STRING) for name in self.table.names}
            nothing = pa.RecordBatch.from_pylist([], pa.schema(kinds))
            yield partial(self._parse, partial(Piece.of, nothing), screen)

    def _parse(self, work: Callable[[], Piece], screen: Screen) -> Parsed:
        piece, start = work(), origin_of(self.number, 0)
        cells = _Cells(piece, self.layout, None)
        position, unreadable = _position(cells)
        rows = pa.record_batch(
            position | {ORIGIN: piece.lines + start, _ROW: np.arange(len(piece.lines))}
        )
        if len(repeats := self._repeated_headers(piece, cells)):
            data = np.delete(np.arange(len(rows)), repeats)
            rows, unreadable = rows.take(data), unreadable[data]
        batch = Batch(rows, tuple(_rejected(piece, start)))
        batch.tallies["read", self.number] = len(rows) + len(piece.rejects)
        batch = batch.drop(bad_coordinates=unreadable)
        batch = screen.by_position(batch)
        if screen.by_tag and "lang" in self.layout.roles:
            tags = values.codes(_Cells(piece, self.layout, batch.rows[_ROW].to_numpy())["lang"])
            if not tags.null_count:  # Otherwise it takes the text to tell.
                batch = screen.by_tag(batch.assign(lang=tags))
        if screen.whole_drops:
            completed = (self._complete_drop(piece, drop) for drop in batch.dropped)
            batch = replace(batch, dropped=tuple(completed))
        return Parsed(self._complete(piece, batch), self.number, piece.extent)

    def _complete_drop(self, piece: Piece, drop: Dropped) -> Dropped:
        if _ROW not in drop.rows.schema.names:
            return drop
        rows = self._with_the_rest(piece, drop.rows.filter(drop.mask))[0]
        return Dropped(drop.reason, rows, drop.mask[drop.mask])

    def _complete(self, piece: Piece, batch: Batch) -> Batch:
        rows, broken, notes = self._with_the_rest(piece, batch.rows)
        batch = replace(batch, rows=rows)
        for what, mask in notes.items():
            batch = batch.tally(what, mask)
        return batch.drop(bad_encoding=broken)

    def _with_the_rest(
        self, piece: Piece, rows: pa.RecordBatch
    ) -> tuple[pa.RecordBatch, Flags, dict[str, Flags]]:
        """Add every other column to rows that have only their position and a screen's labels."""
        wanted = None if len(rows) == len(piece.lines) else rows[_ROW].to_numpy()
        cells, roles = _Cells(piece, self.layout, wanted), self.layout.roles
        columns = {
            name: values.texts(cells.named(theirs))
            if self.schema[name] == STRING
            else piece.column(theirs, wanted)
            for name, theirs in self.layout.extras.items()
        }
        unparsed = set(roles) - set(rows.schema.names)
        columns |= {
            role: parse(cells[role]) for role, parse in _PARSERS.items() if role in unparsed
        }
        notes = {}
        if "id" in roles:
            columns["id"], notes["rounded_id"] = values.ids(cells["id"], cells.urls)
        if "created_at" in roles:
            columns["created_at"], notes["bad_date"] = dates.timestamps(
                cells["created_at"], cells["hour"], self._date_order
            )
        filled = {
            name: columns[name] if name in columns else pa.nulls(len(rows), kind)
            for name, kind in self.schema.items()
        }
        known = {name: rows[name] for name in rows.schema.names if name != _ROW}
        return in_order(filled | known), cells.broken, notes

    def _repeated_headers(self, piece: Piece, cells: "_Cells") -> list[int]:
        """Rows that are the header again, where files were joined end to end."""
        roles, names = self.layout.roles, self.table.names
        if not self.table.repeats_header:
            return []
        column = cells[next(role for role in ("lat", "point", "box", "text") if role in roles)]
        spellings = [
            s for name in names for s in (name, name.lower(), name.upper(), f"\ufeff{name}")
        ]
        # No header starts as a number does, and that test is much the quicker.
        data, bounds = bytes_of(column)
        worded = (
            np.flatnonzero(data.take(bounds[:-1], mode="clip") > ord("9"))
            if len(data)
            else bounds[:0]
        )
        if not len(worded):
            return []
        suspects = worded[flags(pc.is_in(column.take(worded), value_set=pa.array(spellings)))]
        others, repeats = _Cells(piece, self.layout, suspects), []
        for at, row in enumerate(suspects.tolist()):
            seen = {name: plain(str(others.named(name)[at])) for name in roles.values()}
            if all(plain(name) == cell for name, cell in seen.items()):
                repeats.append(row)
            elif len(seen) > 1 and set(seen.values()) <= set(map(plain, names)):
                raise TweetetlError(
                    f"{self.source.name} has a second header, with its columns in another order. "
                    "Give the files that were joined as separate inputs."
                )
        return repeats

    def _date_order(self, example: str) -> str:
        """Decided on the whole column, since its first dates may all fit both orders."""
        with _ORDER_LOCK:
            if self._order is None:
                name = self.layout.roles["created_at"]
                works = self.table.pieces([name]) if self.source.path != PIPE else ()
                shown = (
                    dates.orders_shown(values.decoded(w().column(name, None))[0]) for w in works
                )
                orders = set().union(*shown) or ({"dmy"} if "." in example else set())
                if len(orders) != 1:
                    raise TweetetlError(
                        f"{self.source.name}: the date {example!r} in column {name!r} is "
                        "ambiguous, as the file does not show whether day or month comes first. "
                        "Say which with --date-order dmy or --date-order mdy."
                    )
                self._order = orders.pop()
            return self._order


class _Cells:
    """Some rows' columns by role, decoded once. `broken` marks rows whose bytes are not text."""

    def __init__(self, piece: Piece, layout: Layout, rows: Ints | None) -> None:
        self.count = len(piece.lines if rows is None else rows)
        self.broken = np.zeros(self.count, bool)
        self._piece, self._roles, self._rows = piece, layout.roles, rows
        self._columns: dict[str, pa.Array] = {}

    def named(self, name: str) -> pa.Array:
        if name not in self._columns:
            self._columns[name], broken = values.decoded(self._piece.column(name, self._rows))
            if broken is not None:
                self.broken |= broken
        return self._columns[name]

    def __getitem__(self, role: str) -> pa.Array:
        return self.named(self._roles[role]) if role in self._roles else None

    def urls(self, among: Ints) -> pa.Array:
        if "url" not in self._roles:
            return pa.nulls(len(among), STRING)
        rows = among if self._rows is None else self._rows[among]
        return values.texts(values.decoded(self._piece.column(self._roles["url"], rows))[0])


def _position(cells: _Cells) -> tuple[dict[str, pa.Array], Flags]:
    """An exact point wins. A place too wide to have a centre is a "place" with no position."""
    lat = lon = np.full(cells.count, np.nan)
    unreadable = place = np.zeros(cells.count, bool)
    if cells["lat"] is not None and cells["lon"] is not None:
        (lat, bad_lat), (lon, bad_lon) = values.numbers(cells["lat"]), values.numbers(cells["lon"])
        unreadable = bad_lat | bad_lon
    for role, kinds in (("point", None), ("box", cells["box_kind"])):
        if cells[role] is not None:
            north, east, given = centres(cells[role], kinds)
            used = given & (np.isnan(lat) | np.isnan(lon))
            lat, lon = np.where(used, north, lat), np.where(used, east, lon)
            place = used & (role == "box")
    if cells["geo_source"] is not None:
        place = flags(pc.equal(values.labels(cells["geo_source"]), "place"))
    nowhere = np.isnan(lat) | np.isnan(lon)
    source = pa.array(place.view(np.int8), mask=nowhere & ~place)
    return {
        "lat": pa.array(lat, mask=np.isnan(lat)),
        "lon": pa.array(lon, mask=np.isnan(lon)),
        "geo_source": pa.array(["point", "place"]).take(source),
    }, unreadable


def _rejected(piece: Piece, start: int) -> Iterable[Dropped]:
    for reason in dict.fromkeys(reject.reason for reject in piece.rejects):
        lines, _, raws = zip(*(r for r in piece.rejects if r.reason == reason), strict=True)
        rows = pa.record_batch({ORIGIN: np.add(lines, start), "raw": pa.array(raws, STRING)})
        yield Dropped(reason, rows, np.ones(len(rows), bool))


def _distances(column: pa.Array) -> pa.Array:
    found = values.numbers(column)[0]
    return pa.array(found, mask=np.isnan(found))


_PARSERS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "user": values.labels,
    **dict.fromkeys(["lang", "country", "city"], values.codes),
    **dict.fromkeys(["text", "clean_text"], values.texts),
    **dict.fromkeys(["hashtags", "mentions"], values.word_lists),
    "distance_km": _distances,
}
