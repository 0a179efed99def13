"""Decode a batch of JSON values, mending those that scripts wrote loosely."""

import json
import re
from collections.abc import Sequence
from itertools import compress, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, flags
from ...wording import encodable
from ..sources.blocks import Block
from .json_decoders import Decoder, Partial
from .line_runs import line_runs, rejected
from .table import Rejects, raw_text

_ANY = msgspec.json.Decoder()
_OBJECTS = (Partial, dict)
_PRINTED = r"^\s*\{u?'"  # A script printed the object instead of saving it.
# Real archives hold NaN, half of an emoji's surrogate pair and raw tabs, and end lines with commas.
_LOOSE = r"NaN|Infinity|\\u[dD]|[\x00-\x1f].*\}|,\s*$"
_OPEN, _CLOSE, _CR = b"{}\r"

Item = bytes | memoryview | msgspec.Raw


class Items(NamedTuple):
    """Values that are still encoded, from a run of `extent` lines or of as many items."""

    encoded: Sequence[Item]
    lines: Ints
    extent: int
    rejects: Sequence[Rejects] = ()  # The lines that cannot be objects.
    page: int | None = None  # If they were taken out of a top-level object, its number.

    @classmethod
    def of(cls, encoded: Sequence[Item], page: int | None = None) -> "Items":
        return cls(encoded, np.arange(1, len(encoded) + 1), len(encoded), page=page)

    def raw(self, line: int) -> str:
        return raw_text(bytes(self.encoded[int(self.lines.searchsorted(line))]))


class Decoded(NamedTuple):
    """The objects among some items, with the line of each, and the lines that gave none."""

    objects: list[Any]
    lines: Ints
    rejects: list[Rejects]


def lines_of(load: Block, newline: bytes, with_rejects: bool) -> Items:
    """The lines of a block that are in braces. Others, unless blank, are rejected."""
    block = load()
    spans, rejects, extent = [], [], 0
    for run in line_runs(block, newline):
        starts, stops, extent = run.bounds[:-1], run.bounds[1:] - 1, int(run.numbers[-1])
        lasts = stops - 1 - (block[stops - 1] == _CR)
        fit = (block[starts] == _OPEN) & (block[lasts] == _CLOSE)
        if not fit.all():
            odd = ~fit & (stops > starts)
            lines = run.lines.filter(odd)
            fit[odd] = flags(pc.match_substring_regex(lines, r"(?s)^\s*\{.*\}[\s,]*$"))
            if with_rejects:
                rejects += rejected(
                    lines.filter(~fit[odd]), run.numbers[odd & ~fit], "bad_encoding"
                )
        spans.append(np.array([run.numbers[fit], starts[fit], stops[fit]]))
    (numbers, starts, stops), view = np.hstack(spans), block.data
    encoded = [view[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
    return Items(encoded, numbers, extent, rejects)


def decode(items: Items, decoder: Decoder = _ANY) -> Decoded:
    """Decode the items. Those that are not objects are rejected."""
    values: list[Any] = []
    rest = map(decoder.decode, items.encoded)
    while len(values) < len(items.encoded):
        try:
            values.extend(rest)  # It keeps what came before an item that fails.
        except (ValueError, RecursionError):
            values.append(None)
    if all(issubclass(kind, _OBJECTS) for kind in set(map(type, values))):
        return Decoded(values, items.lines, [*items.rejects])
    kept = np.fromiter(map(isinstance, values, repeat(_OBJECTS)), bool)
    failed = np.flatnonzero(~kept)
    written = pa.array(map(bytes, compress(items.encoded, (~kept).tolist())), pa.binary())
    for at in failed[flags(pc.match_substring_regex(written, f"{_PRINTED}|{_LOOSE}"))].tolist():
        values[at] = _mended(items.encoded[at], decoder)
        kept[at] = is_object(values[at])
    rejects = rejected(written.filter(~kept[failed]), items.lines[~kept], "bad_encoding")
    return Decoded(
        [*compress(values, kept.tolist())], items.lines[kept], [*items.rejects, *rejects]
    )


def _mended(item: Item, decoder: Decoder) -> Any:
    """The value of an item that is not strict JSON, or None."""
    try:
        text = bytes(item).decode()
        if re.match(_PRINTED, text):
            from ..values.literals import literal

            return decoder.decode(msgspec.json.encode(literal(text)))
        value = json.loads(text.rstrip(", \r"), parse_constant=lambda name: None, strict=False)
        return decoder.decode(encodable(json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None


def is_object(value: Any) -> bool:
    return isinstance(value, _OBJECTS)
