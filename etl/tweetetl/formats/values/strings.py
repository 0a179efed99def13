"""Columns of any type as text, labels, lists of words or true and false."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Flags, bytes_of, flags, floats, lengths, map_distinct
from ...records import STRING, WORDS

# How R, pandas, Excel and MySQL write "no value", in lower case.
MISSING = ["", "na", "n/a", "nan", "nat", "null", "none", "-", "#n/a", r"\n", "<na>", "[]", "{}"]
FALSE = ["false", "f", "no", "n", "0", "0.0"]
TRUE = ["true", "t", "yes", "y", "1", "1.0"]


def decoded(column: pa.Array) -> tuple[pa.Array, Flags | None]:
    """Bytes as text, with a mask if some are not UTF-8. Other types come back in plain form."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return column.cast(STRING), None
    if not (pa.types.is_binary(kind) or pa.types.is_large_binary(kind)):
        return column, None
    if kind == pa.binary() and bytes_of(column)[0].max(initial=0) < 0x80:
        return column.view(STRING), None
    try:
        return column.cast(STRING), None
    except pa.ArrowInvalid:
        text = map_distinct(column, lambda value: value.decode(errors="replace"), STRING)
        return text, flags(pc.not_equal(text.cast(kind), column))


def as_text(values: Iterable[Any]) -> pa.Array:
    """Python values as a CSV file would hold them, so that no id passes through a float.

    Lists and objects become JSON.
    """
    from msgspec.json import Encoder

    encode = Encoder(enc_hook=str).encode
    return pa.array(
        [v if v is None or isinstance(v, str) else encode(v).decode() for v in values], STRING
    )


def texts(column: pa.Array) -> pa.Array:
    """A column of any type as strings. A float is never written as an integer that it is not."""
    if pa.types.is_nested(column.type):
        return as_text(column.to_pylist())
    if pa.types.is_floating(column.type):
        # From here on the type skips integers, so a number's last digits may be made up.
        limit = 2.0 ** (np.finfo(f"float{column.type.bit_width}").nmant + 1)
        column = column.cast(pa.float64()) if column.type == pa.float16() else column
        column = pc.if_else(pc.is_nan(column), None, column)
        exact = np.nan_to_num(floats(column.cast(pa.float64())), posinf=0.5, neginf=0.5)
        whole = exact == np.rint(exact)  # Integers, as in a column with gaps.
        digits = map_distinct(
            pc.if_else(whole, column, None),
            lambda x: f"{x:.0f}" if abs(x) < limit else f"{x:.16e}",
            STRING,
        )
        return digits if whole.all() else pc.coalesce(digits, column.cast(STRING))
    return column.cast(STRING)


def labels(column: pa.Array) -> pa.Array:
    """Return a column as trimmed strings, null where blank. "NA" stays: it may be a name."""
    trimmed = pc.ascii_trim_whitespace(texts(column))
    blank = lengths(trimmed) == 0
    return pc.if_else(blank, None, trimmed) if blank.sum() > trimmed.null_count else trimmed


def _is_among(column: pa.Array, words: list[str]) -> pa.Array:
    return pc.is_in(pc.ascii_lower(column), value_set=pa.array(words))


def codes(column: pa.Array) -> pa.Array:
    """Return a column as trimmed strings, null where blank or "NA", "null" and the like."""
    column = texts(column)
    coded = column.dictionary_encode()
    found = labels(coded.dictionary)
    found = pc.if_else(_is_among(found, MISSING), None, found)
    return column if found == coded.dictionary else found.take(coded.indices)


def languages(column: pa.Array) -> pa.Array:
    """Language tags. Of a list such as ["en", "cy"], the first."""
    tags = codes(column)
    if not (bytes_of(tags)[0] == ord("[")).any():
        return tags
    return map_distinct(tags, lambda cell: next(iter(re.findall(r"[\w-]+", cell)), None), STRING)


def truths(column: pa.Array) -> Flags:
    """Which cells hold anything but a word for false or for no value."""
    found = labels(column)
    return flags(found.is_valid()) & ~flags(_is_among(found, MISSING + FALSE))


def word_lists(column: pa.Array) -> pa.Array:
    """Lists as they are, or as our CSV (spaces) and JSON (arrays) hold them."""
    if column.type != STRING:
        return column.cast(WORDS)
    return map_distinct(column.fill_null(""), lambda cell: re.findall(r'[^\s",\[\]]+', cell), WORDS)
