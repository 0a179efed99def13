"""Run a job whose result is one small table, such as counts, and not its rows."""

from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa

from ..records import public

# Joins some tables into one that says as much, in fewer rows if it can.
Merge = Callable[[Sequence[pa.Table]], pa.Table]
_LEAST_WAITING = 1 << 19


def gather(batches: Iterable[pa.RecordBatch], merge: Merge) -> pa.Table:
    """Merge batches as they come, whenever those that wait are twice the rows merged so far."""
    tables: list[pa.Table] = []
    waiting = 0
    for rows in batches:
        tables.append(pa.table(public(rows)))
        waiting += len(rows)
        if waiting > max(2 * len(tables[0]), _LEAST_WAITING):
            tables, waiting = [merge(tables)], 0
    return merge(tables)
