"""One input as batches of records: its table's columns, matched to their roles and parsed."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, flags
from ..errors import TweetetlError
from ..records import ORIGIN, STRING, Batch, Dropped, origin_of
from . import dates, values
from .columns import Layout, plain
from .options import Reading
from .places import centres
from .sources import PIPE, Source
from .tables import Piece, Table

_ORDER_LOCK = threading.Lock()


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

    def pieces(self) -> Iterator[Callable[[], Parsed]]:
        for work in self.table.pieces(self.layout.wanted):
            yield partial(self._parse, work)

    def _parse(self, work: Callable[[], Piece]) -> Parsed:
        piece = work()
        cells = _Cells(piece, self.layout)
        columns, unreadable, notes = self._columns(cells)
        start = origin_of(self.number, 0)
        filled = {
            name: columns[name] if name in columns else pa.nulls(cells.count, kind)
            for name, kind in self.schema.items()
        }
        rows = pa.record_batch(filled | {ORIGIN: pa.array(piece.lines + start, pa.int64())})

        data = ~self._repeated_headers(cells)
        batch = Batch(rows if data.all() else rows.filter(data), tuple(_rejected(piece, start)))
        batch.tallies["read", self.number] = len(batch.rows) + len(piece.rejects)
        for what, mask in notes.items():
            batch = batch.tally(what, mask[data])
        batch = batch.drop(bad_encoding=cells.broken[data], bad_coordinates=unreadable[data])
        return Parsed(batch, self.number, piece.extent)

    def _columns(self, cells: "_Cells") -> tuple[dict[str, pa.Array], Flags, dict[str, Flags]]:
        roles = self.layout.roles
        columns = {
            name: values.texts(cells.named(theirs))
            if self.schema[name] == STRING
            else cells.raw(theirs)
            for name, theirs in self.layout.extras.items()
        }
        for role, parse in _PARSERS.items():
            if role in roles:
                columns[role] = parse(cells[role])
        notes = {}
        if "id" in roles:
            columns["id"], notes["rounded_id"] = values.ids(cells["id"], lambda: cells["url"])
        if "created_at" in roles:
            columns["created_at"], notes["bad_date"] = dates.timestamps(
                cells["created_at"], cells["hour"], self._date_order
            )
        position, unreadable = _position(cells)
        return columns | position, unreadable, notes

    def _repeated_headers(self, cells: "_Cells") -> Flags:
        """Rows that are the header again, where files were joined end to end."""
        roles, names = self.layout.roles, self.table.names
        role = next(role for role in ("lat", "point", "box", "text") if role in roles)
        repeats = np.zeros(cells.count, bool)
        if cells[role].type != STRING or not self.table.repeats_header:
            return repeats
        spellings = [
            s for name in names for s in (name, name.lower(), name.upper(), f"\ufeff{name}")
        ]
        for row in np.flatnonzero(flags(pc.is_in(cells[role], value_set=pa.array(spellings)))):
            seen = {name: plain(str(cells.named(name)[row])) for name in roles.values()}
            repeats[row] = all(plain(name) == cell for name, cell in seen.items())
            if not repeats[row] and len(seen) > 1 and set(seen.values()) <= set(map(plain, names)):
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
                shown = (dates.orders_shown(values.decoded(w().column(name))[0]) for w in works)
                orders = set().union(*shown) or ({"dmy"} if "." in example else set())
                if len(orders) != 1:
                    raise TweetetlError(
                        f"{self.source.name}: the date {example!r} in column {name!r} is "
                        "ambiguous, "
                        "as the file does not show whether day or month comes first. "
                        "Say which with --date-order dmy or --date-order mdy."
                    )
                self._order = orders.pop()
            return self._order


class _Cells:
    """A piece's columns by role, decoded once. `broken` marks rows with bytes that are not text."""

    def __init__(self, piece: Piece, layout: Layout) -> None:
        self.count = len(piece.lines)
        self.broken = np.zeros(self.count, bool)
        self.raw, self._roles = piece.column, layout.roles
        self._columns: dict[str, pa.Array] = {}

    def named(self, name: str) -> pa.Array:
        if name not in self._columns:
            self._columns[name], broken = values.decoded(self.raw(name))
            if broken is not None and name != self._roles.get("url"):
                self.broken |= broken
        return self._columns[name]

    def __getitem__(self, role: str) -> pa.Array:
        return self.named(self._roles[role]) if role in self._roles else None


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
    **dict.fromkeys(["user", "lang", "country", "city"], values.labels),
    **dict.fromkeys(["text", "clean_text"], values.texts),
    **dict.fromkeys(["hashtags", "mentions"], values.word_lists),
    "distance_km": _distances,
}
