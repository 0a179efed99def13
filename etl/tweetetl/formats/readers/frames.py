"""Tables in memory: pandas, geopandas, Polars, and anything else that offers Arrow."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ...errors import TweetetlError
from ...records import STRING
from ...wording import encodable
from ..provenance import unpack
from .columnar import InMemory
from .header import distinct

if TYPE_CHECKING:
    import pandas as pd


def open_frame(data: Any) -> InMemory:
    """Wrap a frame as a table. As in a file, a repeated column name gets its number added."""
    if hasattr(data, "to_frame"):  # A Series is a table of one column.
        data = data.to_frame()
        if list(data.columns) in ([0], [""]):
            data.columns = ["text"]
    if hasattr(data, "attrs") and hasattr(data, "items"):
        name, provenance = "the DataFrame", data.attrs.get("tweetetl")
        names = distinct(encodable(str(column)) for column in data.columns)
        table = pa.table([_from_pandas(series) for _, series in data.items()], names)
    elif hasattr(data, "__arrow_c_stream__"):
        name, table = "the table", data if isinstance(data, pa.Table) else pa.table(data)
        provenance = unpack(table.schema.metadata, name)
        table = table.rename_columns(distinct(table.column_names))
    else:
        raise TweetetlError(f"Expected a DataFrame, an Arrow table or paths, not {type(data)}.")
    return InMemory(name, table, provenance)


def _from_pandas(series: "pd.Series[Any]") -> pa.Array:
    """Convert a column to Arrow: in its own type if every value fits it, or else as text."""
    import pandas as pd

    if series.dtype.name == "geometry":
        shapes: Any = series
        in_degrees = shapes.to_crs(4326) if shapes.crs else shapes
        return pa.array(in_degrees.to_wkt(rounding_precision=-1), STRING, from_pandas=True)
    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(series.to_numpy())
    # Given mixed values, Arrow would take the first one's type, and force the others into it.
    mixed = series.dtype == object and len(set(map(type, series.dropna()))) > 1
    if not mixed or all(map(pd.api.types.is_list_like, series.dropna())):
        try:
            column = pa.array(series, from_pandas=True)
            kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
            if not isinstance(kind, pa.BaseExtensionType):  # Such as an interval.
                return column
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    cells = zip(series, series.isna(), strict=True)
    return pa.array((None if missing else _text(cell) for cell, missing in cells), STRING)


def _text(cell: object) -> str:
    return encodable(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))
