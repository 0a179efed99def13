"""Tables whose columns have types: Parquet, GeoParquet, Feather, Arrow streams, and in memory."""

import io
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from math import inf
from typing import IO, Any

import pyarrow as pa

from ...errors import TweetetlError
from ...records import STRING
from ..provenance import KEY, unpack
from ..sources.source import PIPE, Source, codec_of
from . import parquet_sizes, unpacking
from .arrow_sizes import check_messages
from .arrow_types import general_type, generalised
from .table import SAMPLE_ROWS, Piece, Table, Work

BATCH_ROWS = 16384
_STREAM_ROWS = 1 << 18  # More than a command sends at once, so that its batches stay whole.
_DEGREES = {("OGC", "CRS84"), ("EPSG", "4326"), ("EPSG", "4258"), ("EPSG", "4269")}


class _Typed(Table):
    """A table with an Arrow schema. GeoParquet geometries are given as WKT, as CSV holds them."""

    @property
    def _batch_rows(self) -> int:
        return BATCH_ROWS if self.has_texts else 4 * BATCH_ROWS

    def _describe(self, schema: pa.Schema, metadata: Mapping[bytes, bytes] | None = None) -> None:
        self._geometries = _geometries(metadata or schema.metadata or {}, self.source.name)
        fields = (f for f in schema if not f.name.startswith("__index_level_"))
        self.types = {
            f.name: STRING if f.name in self._geometries else general_type(f.type) for f in fields
        }
        self.names = list(self.types)

    def _piece(self, rows: pa.RecordBatch) -> Piece:
        for name in self._geometries & set(rows.schema.names):
            rows = rows.set_column(rows.schema.names.index(name), name, _wkt(rows[name]))
        return Piece.of(generalised(rows))


def _geometries(metadata: Mapping[bytes, bytes], source: str) -> set[str]:
    """The columns that hold WKB. Their coordinates must be degrees."""
    try:
        columns = json.loads(metadata[b"geo"])["columns"] if b"geo" in metadata else {}
        systems = [one["crs"].get("id", {}) for one in columns.values() if one.get("crs")]
        codes = {(one.get("authority"), str(one.get("code"))) for one in systems}
        found = {name for name, one in columns.items() if one["encoding"] == "WKB"}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TweetetlError(f"{source} has damaged GeoParquet metadata.") from error
    if codes - _DEGREES:
        raise TweetetlError(
            f"{source} is not in degrees of latitude and longitude. Save it as EPSG:4326, or load "
            "it with geopandas and give the GeoDataFrame."
        )
    return found


def _wkt(column: pa.Array) -> pa.Array:
    import shapely

    stored = column.storage if isinstance(column, pa.ExtensionArray) else column
    shapes = shapely.from_wkb(stored.to_numpy(zero_copy_only=False), on_invalid="ignore")
    return pa.array(shapely.to_wkt(shapes, rounding_precision=-1), STRING)


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    """Open a source as a seekable file. A compressed one is unpacked in memory."""
    with source.raw() as file:
        yield io.BytesIO(b"".join(unpacking.blocks(source))) if codec_of(file) else file


class Parquet(_Typed):
    format = "Parquet"

    def __init__(self, source: Source) -> None:
        import pyarrow.parquet as pq

        super().__init__(source)
        with _opened(source) as file:
            parquet = pq.ParquetFile(file)
            self._describe(parquet.schema_arrow, parquet.metadata.metadata)
            self.provenance = unpack(parquet.metadata.metadata, source.name)

    def _first_rows(self) -> Piece | None:
        return next((work() for work in self._batches(self.names, SAMPLE_ROWS, SAMPLE_ROWS)), None)

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        return self._batches(names, self._batch_rows, inf)

    def _batches(self, names: Sequence[str], size: int, enough: float) -> Iterator[Work]:
        """Yield a loader for each `size` rows or fewer, of row groups that hold `enough` rows."""
        with _opened(self.source) as file:
            reader, done = parquet_sizes.Reader(self.source, file, names), 0
            for rows in unpacking.bounded(self.source, reader.batches(size, enough), size):
                done += len(rows)
                self.source.done = done / reader.metadata.num_rows
                yield partial(self._piece, rows)


class Feather(_Typed):
    format = "Feather"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        with _opened(source) as file:
            check_messages(source, file)
        with self._open() as (schema, _):
            self._describe(schema)

    @contextmanager
    def _open(self) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
        with _opened(self.source) as file:
            if file.read(4) == b"FEA1":  # The first version, which R's feather package writes.
                from pyarrow import feather

                table = feather.read_table(file)
                yield table.schema, iter(table.to_batches())
            else:
                reader = pa.ipc.open_file(file)
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        with self._open() as (_, batches):
            wanted = (rows.select(names) for rows in batches if len(rows))
            for rows in unpacking.bounded(self.source, wanted, self._batch_rows):
                yield partial(self._piece, rows)


class ArrowStream(_Typed):
    """An Arrow IPC stream, as commands pipe to each other.

    A stream that tweetetl wrote ends with an empty batch that holds the manifest. Without that, it
    was cut short.
    """

    format = "Arrow stream"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._pipe: pa.RecordBatchStreamReader | None = None
        self._peeked: list[Any] = []  # A pipe's first batch, once it has served as the sample.
        if source.path != PIPE:
            with _opened(source) as file:
                check_messages(source, file)
        with self._open() as reader:
            self._pipe = reader if source.path == PIPE else None
            self._describe(reader.schema)

    @contextmanager
    def _open(self) -> Iterator[pa.RecordBatchStreamReader]:
        with self.source.raw() if self.source.path == PIPE else _opened(self.source) as file:
            yield self._pipe or pa.ipc.open_stream(file)

    def _first_rows(self) -> Piece | None:
        with self._open() as reader:
            first = self._peeked or [*next(zip(reader.iter_batches_with_custom_metadata()), ())]
        self._peeked = first if self._pipe else []
        batches = unpacking.bounded(self.source, (one.batch for one in first), _STREAM_ROWS)
        return next(map(self._piece, batches), None)

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        name = self.source.name
        with self._open() as reader:
            for rows in unpacking.bounded(self.source, self._batches(reader), _STREAM_ROWS):
                yield partial(self._piece, rows)
            if self.provenance is None and KEY in (reader.schema.metadata or {}):
                raise TweetetlError(
                    f"{name} was cut short: the command that wrote it did not finish."
                )
            if self._pipe and sys.stdin.buffer.read(1):
                raise TweetetlError(f"{name} holds more than one stream. Name each file instead.")

    def _batches(self, reader: pa.RecordBatchStreamReader) -> Iterator[pa.RecordBatch]:
        for rows, metadata in chain(self._peeked, reader.iter_batches_with_custom_metadata()):
            self.provenance = unpack(metadata and metadata.to_dict(), self.source.name)
            yield rows

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pipe": None, "_peeked": []}


class InMemory(_Typed):
    format = "table in memory"

    def __init__(self, name: str, table: pa.Table, provenance: dict[str, Any] | None) -> None:
        super().__init__(Source(name, "", 0))
        self._table, self.provenance = table, provenance
        self._describe(table.schema)

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        for rows in self._table.select(names).to_batches(self._batch_rows):
            yield partial(self._piece, rows)
