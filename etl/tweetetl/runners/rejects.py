"""Dropped rows as a table, for `--rejects`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ..records import BASE, ORIGIN, STRING, Dropped, lines_of, sources_of

REJECT_SCHEMA = pa.schema(
    {"reason": STRING, "source": STRING, "line": pa.int64(), "raw": STRING, **BASE}
)


def rejects_of(dropped: Iterable[Dropped], sources: pa.Array) -> pa.RecordBatch:
    """Return dropped rows as one table, in input order, with each one's reason, source and line.

    `sources` names the inputs, by number. `raw` is the line itself, where it could not be parsed.
    """
    parts, origins = [pa.RecordBatch.from_pylist([], REJECT_SCHEMA)], [np.arange(0)]
    for drop in dropped:
        rows = drop.rows.filter(drop.mask)
        origins.append(rows[ORIGIN].to_numpy())
        columns = dict(zip(rows.schema.names, rows.columns, strict=True)) | {
            "reason": pa.repeat(drop.reason, len(rows)),
            "source": sources.take(sources_of(origins[-1])),
            "line": pa.array(lines_of(origins[-1])),
        }
        filled = [columns.get(f.name, pa.nulls(len(rows), f.type)) for f in REJECT_SCHEMA]
        parts.append(pa.record_batch(filled, schema=REJECT_SCHEMA))
    return pa.concat_batches(parts).take(np.argsort(np.concatenate(origins), kind="stable"))
