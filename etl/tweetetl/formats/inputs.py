"""`Input`: one open file or frame of a job, and which of its columns has each role."""

import threading
from collections.abc import Iterator

import pyarrow as pa

from ..errors import TweetetlError
from ..options.reading import Reading
from .layouts.mapping import Mapping
from .layouts.spellings import order_by_name, orders_by_ids
from .readers.sample import Sample
from .readers.table import SAMPLE_ROWS, Table, Work
from .values import positions, times
from .values.strings import codes, decoded

_LOCK = threading.Lock()


class Input:
    """A `table`, its `mapping` from columns to roles, and its `number` among the job's inputs.

    `schema` is common to all the inputs of a job. A column that this one lacks is null.
    """

    def __init__(
        self,
        number: int,
        table: Table,
        mapping: Mapping,
        schema: dict[str, pa.DataType],
        options: Reading,
    ) -> None:
        self.number, self.source, self.table = number, table.source, table
        self.mapping, self.schema, self.options = mapping, schema, options
        self._date_order: str | None = options.get("date_order")
        self._axis_orders = dict(mapping.orders)
        if order := options.get("point_order"):
            self._axis_orders |= dict.fromkeys(mapping.choices.columns("point"), order)

    @property
    def kind(self) -> object:
        """A value that is equal for inputs whose pieces can be joined and parsed together."""
        return self.table.kind, self.mapping

    def pieces(self) -> Iterator[Work]:
        """Yield a function that loads each run of rows. An input with no rows has one, empty."""
        work = None
        for work in self.table.pieces(self.mapping.wanted):
            yield work
        if work is None:
            yield self.table.no_rows

    def _column(self, name: str) -> Iterator[pa.Array]:
        """Yield a column in parts, from its start. Of a pipe, only the first rows are available."""
        table = self.table
        for work in table.pieces([name]) if table.can_reread else [table.first_rows]:
            yield codes(decoded(work().column(name, None))[0])

    def date_order(self, example: str) -> str:
        """Return "dmy", "mdy" or "ymd" for dates such as `example`. Raises if it is ambiguous.

        The whole column is read, since its first dates may all fit several orders. If they all do,
        tweets' ids may settle it.
        """
        with _LOCK:
            if self._date_order is None:
                names = self.mapping.choices.columns("created_at")
                parts = (part for name in names for part in self._column(name))
                orders = {"dmy", "mdy", "ymd"}.intersection(*map(times.orders_possible, parts))
                if len(orders) > 1:
                    sample, mapping = Sample(self.table), self.mapping
                    orders = (
                        orders_by_ids(sample, mapping.choices, mapping.layout, orders) or orders
                    )
                if "." in example and "dmy" in orders:
                    orders = {"dmy"}
                if len(orders) != 1:
                    flags = " or ".join(
                        f"--date-order {o}" for o in sorted(orders or {"dmy", "mdy"})
                    )
                    raise TweetetlError(
                        f"{self.source.name}: the date {example!r} in column {names[0]!r} is "
                        "ambiguous, as the file does not show which part is the day. "
                        f"Say which with {flags}."
                    )
                self._date_order = orders.pop()
            return self._date_order

    def axis_order(self, name: str) -> positions.Order:
        """Return "latlon" or "lonlat" for a column of number pairs. Raises if it is ambiguous.

        It is decided on the column's first pairs, however far down they are.
        """
        with _LOCK:
            if name not in self._axis_orders:
                found = pa.array([], pa.string())
                for part in self._column(name):
                    found = pa.concat_arrays([found, part.filter(positions.extents(part).given)])
                    if len(found) >= SAMPLE_ROWS:
                        break
                shown = positions.order_shown(positions.extents(found[:SAMPLE_ROWS]))
                order = order_by_name(name, strong=True) or shown or order_by_name(name)
                if order is None:
                    raise TweetetlError(
                        f"{self.source.name}: the positions in column {name!r} make as much sense "
                        "either way round. Say which comes first with --point-order latlon or "
                        "--point-order lonlat."
                    )
                self._axis_orders[name] = order
            return self._axis_orders[name]
