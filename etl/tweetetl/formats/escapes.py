"""Escapes inside CSV fields: our own, which keep a text from being a formula, and twarc-csv's."""

import json
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import map_distinct
from .columns import is_ours

# Apostrophes already there get one more, so that reading can always take one away.
_FORMULA = r"'*[=+\-@\t\r\n]"
_NUMBER = r"^'*-?\d+(\.\d+)?$"


def as_plain_text(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before whatever a spreadsheet would run."""
    risky = pc.and_not(
        pc.match_substring_regex(texts, f"^{_FORMULA}"), pc.match_substring_regex(texts, _NUMBER)
    )
    return pc.if_else(risky, pc.binary_replace_slice(texts, 0, 0, "'"), texts)


def _ours(name: str, values: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(values, "'")).as_py():
        return values
    guarded = pc.and_not(
        pc.match_substring_regex(values, f"^'{_FORMULA}"), pc.match_substring_regex(values, _NUMBER)
    )
    return pc.if_else(guarded, pc.binary_replace_slice(values, 0, 1, ""), values)


def _json_string(text: bytes) -> bytes:
    try:
        return str(json.loads(text)).encode(errors="replace") if text.startswith(b'"') else text
    except ValueError:
        return text


def _twarc_json(name: str, values: pa.Array) -> pa.Array:
    return map_distinct(values, _json_string, pa.binary()) if name.lower() == "text" else values


def _twarc_newlines(name: str, values: pa.Array) -> pa.Array:
    return pc.replace_substring(values, r"\n", "\n") if name.lower() == "text" else values


def _none(name: str, values: pa.Array) -> pa.Array:
    return values


def unescaper(
    names: Sequence[str], sample: Sequence[Sequence[str]]
) -> Callable[[str, pa.Array], pa.Array]:
    """What undoes the escapes in a column of the file with this header and these first rows."""
    if is_ours(names) or "centre_lat" in names:  # Records, or a gazetteer that we exported.
        return _ours
    names = [name.lower() for name in names]
    dotted = any(name.startswith(("geo.", "author.", "public_metrics.")) for name in names)
    if "text" not in names or not (dotted or {"author_id", "conversation_id"} <= set(names)):
        return _none
    texts = [row[names.index("text")].encode() for row in sample if len(row) == len(names)]
    as_json = texts and all(_json_string(text) != text for text in texts if text.strip())
    return _twarc_json if as_json else _twarc_newlines
