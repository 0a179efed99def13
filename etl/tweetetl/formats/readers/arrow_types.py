"""The types to read Arrow columns as: ones that every kernel takes, in any batch."""

import pyarrow as pa


def general_type(kind: pa.DataType) -> pa.DataType:
    """The type with no views of strings, and wide indices into any dictionary."""
    if pa.types.is_dictionary(kind):  # A narrow index would not hold all the batches' categories.
        return pa.dictionary(pa.int32(), general_type(kind.value_type), kind.ordered)
    if pa.types.is_large_list(kind):
        return pa.large_list(general_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(general_type(field.type)) for field in kind)
    views = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    return views.get(kind, kind)


def generalised(rows: pa.RecordBatch) -> pa.RecordBatch:
    """The rows with each column as its `general_type`."""
    schema = pa.schema(field.with_type(general_type(field.type)) for field in rows.schema)
    return rows if schema == rows.schema else rows.cast(schema)
