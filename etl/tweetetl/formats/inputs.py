"""One input of a job: its table, and the roles of its columns."""

import threading
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from ..errors import TweetetlError
from ..records import STRING
from . import dates, values
from .columns import Layout
from .options import Reading
from .sources import PIPE, Source
from .tables import Piece, Table, Work

_ORDER_LOCK = threading.Lock()


class Opened(NamedTuple):
    source: Source
    table: Table
    layout: Layout


class Input:
    """`schema` is common to all the inputs of a job. A column that this one lacks is null."""

    def __init__(
        self, number: int, opened: Opened, schema: dict[str, pa.DataType], options: Reading
    ) -> None:
        self.number, self.schema = number, schema
        self.source, self.table, self.layout = opened
        self._order: str | None = options.get("date_order")

    @property
    def kind(self) -> object:
        return self.table.kind, self.layout

    def pieces(self) -> Iterator[Work]:
        """At least one, so that even an input with no rows shows its columns."""
        work = None
        for work in self.table.pieces(self.layout.wanted):
            yield work
        if work is None:
            kinds = {name: self.table.types.get(name, STRING) for name in self.table.names}
            yield partial(Piece.of, pa.RecordBatch.from_pylist([], pa.schema(kinds)))

    def date_order(self, example: str) -> str:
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
