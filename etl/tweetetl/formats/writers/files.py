"""Write batches as Parquet, GeoParquet, CSV, JSON lines, GeoJSON or an Arrow stream."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import whole
from ...errors import TweetetlError
from ...records import AREA_COLUMNS, STRING
from ..provenance import FORMAT_VERSION, pack
from ..values.escapes import guard_formulas
from . import geometry
from .staging import Staging

Provenance = Mapping[str, Any]

_GROUP_ROWS, _GROUP_BYTES = 1 << 15, 64 << 20
_FEW_VALUES = ["lang", "geo_source", "country", "city", *AREA_COLUMNS]
# Snappy does nothing for the numbers, and takes a third off the texts at ten times the cost.
_UNCOMPRESSED = {"lat", "lon", "distance_km", "text", "clean_text"}
_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}


class Writer:
    """Writes batches to one file. In a `with`, call `write` at least once, and then `finish`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._encoder: Any = None

    def write(self, rows: pa.RecordBatch) -> None:
        raise NotImplementedError

    def finish(self, provenance: Provenance | None = None) -> None:
        """Complete the file and close it. Formats that have metadata store `provenance` there."""
        self._file.close()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._file.close()


class ParquetWriter(Writer):
    """Writes Parquet in row groups of a fixed size, so batch sizes do not change the bytes."""

    _held: pa.Table | None = None
    _has_groups = False

    def write(self, rows: pa.RecordBatch) -> None:
        if self._encoder is None:
            self._open(rows.schema)
        table = pa.table(rows)
        self._held = table if self._held is None else pa.concat_tables([self._held, table])
        while size := _full_group(self._held):
            self._write_group(self._held[:size])
            self._held = self._held[size:]

    def _open(self, schema: pa.Schema) -> None:
        import pyarrow.parquet as pq

        leaves = [f"{f.name}.list.element" if pa.types.is_list(f.type) else f.name for f in schema]
        self._encoder = pq.ParquetWriter(
            self._file,
            schema,
            compression={n: "none" if n in _UNCOMPRESSED else "snappy" for n in leaves},
            use_dictionary=_FEW_VALUES,
            write_statistics=["created_at", "lat", "lon"],
            write_page_checksum=True,
        )

    def _write_group(self, table: pa.Table) -> None:
        self._encoder.write_table(table.combine_chunks())
        self._has_groups = True

    def finish(self, provenance: Provenance | None = None) -> None:
        if self._held is not None and (len(self._held) or not self._has_groups):
            self._write_group(self._held)
        if provenance:
            self._encoder.add_key_value_metadata(pack(provenance))
        self._encoder.close()
        super().finish()

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        if self._encoder is not None:
            self._encoder.is_open = False  # An abandoned file must not get a footer.


def _full_group(rows: pa.Table) -> int:
    """How many of the first rows make a row group, or 0 if there is room for more."""
    rows = rows[:_GROUP_ROWS]
    if rows.nbytes > _GROUP_BYTES:  # Only long texts, such as an author's posts joined, come here.
        sizes = [pc.binary_length(one).fill_null(0) for one in rows.columns if one.type == STRING]
        ends = np.cumsum(np.sum(sizes, axis=0))
        if ends[-1] > _GROUP_BYTES:
            return int(np.searchsorted(ends, _GROUP_BYTES, "right")) + 1
    return len(rows) * (len(rows) == _GROUP_ROWS)


class GeoParquetWriter(ParquetWriter):
    """Adds the column `geometry`, from `lat` and `lon`."""

    def write(self, rows: pa.RecordBatch) -> None:
        super().write(geometry.with_geometry(rows))


class ArrowWriter(Writer):
    def write(self, rows: pa.RecordBatch) -> None:
        if self._encoder is None:
            marked = rows.schema.with_metadata(pack({"format_version": FORMAT_VERSION}))
            self._encoder, self._empty = pa.ipc.new_stream(self._file, marked), rows[:0]
        self._encoder.write_batch(rows)

    def finish(self, provenance: Provenance | None = None) -> None:
        mark = pack(provenance or {"format_version": FORMAT_VERSION})
        self._encoder.write_batch(self._empty, custom_metadata=mark)
        self._encoder.close()
        super().finish()


def _iso(column: pa.Array) -> pa.Array:
    if not pa.types.is_timestamp(column.type):
        return column
    text = column.cast(pa.timestamp("us"), safe=False).cast(STRING)
    text = pc.utf8_replace_slice(pc.replace_substring(text, ".000000", ""), 10, 11, "T")
    return pc.binary_join_element_wise(text, "Z" if column.type.tz else "", "")


class CsvWriter(Writer):
    def write(self, rows: pa.RecordBatch) -> None:
        from pyarrow import csv

        names = guard_formulas(pa.array(rows.schema.names)).to_pylist()
        flat = pa.record_batch([self._cells(column) for column in rows.columns], names)
        if self._encoder is None:
            self._encoder = csv.CSVWriter(self._file, flat.schema)
        self._encoder.write(flat)

    @staticmethod
    def _cells(column: pa.Array) -> pa.Array:
        if pa.types.is_primitive(column.type):
            return _iso(column)
        if pa.types.is_list(column.type) and column.type.value_type == STRING:
            column = pc.binary_join(column, " ")
        elif pa.types.is_nested(column.type):
            column = pa.array([(cell and str(cell)) or None for cell in column.to_pylist()], STRING)
        return guard_formulas(column.cast(STRING))


def _objects(rows: pa.RecordBatch) -> list[dict[str, Any]]:
    return pa.record_batch([_iso(column) for column in rows.columns], rows.schema.names).to_pylist()


class JsonWriter(Writer):
    def write(self, rows: pa.RecordBatch) -> None:
        import msgspec

        self._file.write(msgspec.json.Encoder().encode_lines(_objects(rows)))


class GeoJsonWriter(Writer):
    """One feature to a line. A row with no position has no geometry."""

    _START = b'{"type":"FeatureCollection","features":[\n'

    def write(self, rows: pa.RecordBatch) -> None:
        import msgspec

        own = rows.select([name for name in rows.schema.names if name != geometry.SHAPE])
        for shape, properties in zip(geometry.geometries(rows), _objects(own), strict=True):
            feature = {"type": "Feature", "geometry": shape, "properties": properties}
            self._file.write(b",\n" if self._encoder else self._START)
            self._encoder = self._encoder or msgspec.json.Encoder()
            self._file.write(self._encoder.encode(feature))

    def finish(self, provenance: Provenance | None = None) -> None:
        self._file.write((b"" if self._encoder else self._START) + b"\n]}\n")
        super().finish()


WRITERS: dict[str, type[Writer]] = {
    "parquet": ParquetWriter,
    "geoparquet": GeoParquetWriter,
    "geojson": GeoJsonWriter,
    "csv": CsvWriter,
    "jsonl": JsonWriter,
    "ndjson": JsonWriter,
    "json": JsonWriter,
    "arrow": ArrowWriter,
}


def open_writer(path: str | os.PathLike[str], staging: Staging, to: str | None = None) -> Writer:
    """Return a writer for `path`, which `staging` moves into place on success.

    The format is `to`, or else the path's extension. CSV and JSON lines may add `.gz`.
    """
    found = re.search(r"\.(\w+?)(?:\.(gz|bz2|zst))?$", os.fspath(path).lower())
    kind = to or (found and found[1])
    codec = found and found[2]
    if kind not in WRITERS or (codec and "parquet" in kind):
        raise TweetetlError(
            f"Cannot tell what to write as {path}. End it in .parquet, .csv, .jsonl, .geojson "
            "or .geoparquet."
        )
    file = staging.reserve(path, dataset=True).open("wb")
    return WRITERS[kind](pa.CompressedOutputStream(file, _CODECS[codec]) if codec else file)


def as_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([whole(column) for column in table.columns], table.column_names)


def write_table(
    table: pa.Table, path: str | os.PathLike[str], staging: Staging, to: str | None = None
) -> None:
    with open_writer(path, staging, to) as writer:
        writer.write(as_batch(table))
        writer.finish()
