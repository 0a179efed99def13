"""NumPy and Arrow helpers that work on whole columns, so that no Python loop sees a row.

Most work on the bytes behind an Arrow string array. A span is the bytes from `starts[n]` up to, but
not including, `stops[n]`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Keys = NDArray[np.uint64]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_PREFIX_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_CHUNK = 32
_CHUNK_MASKS = (np.tri(_CHUNK + 1, _CHUNK, -1, dtype=np.uint8) * np.uint8(255)).view(np.uint64)


def flags(mask: pa.Array) -> Flags:
    """An Arrow mask as NumPy, with null as false."""
    found: Flags = (mask.fill_null(False) if mask.null_count else mask).to_numpy(False)
    return found


def floats(column: pa.Array) -> Floats:
    """An Arrow float column as NumPy, with null as NaN."""
    found: Floats = column.to_numpy(zero_copy_only=False)
    return found


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a column as one contiguous array, joining its chunks if it has any."""
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def bytes_of(strings: pa.Array) -> tuple[Bytes, Ints]:
    """Return the bytes of all the strings, end to end, and their offsets.

    String n is `data[offsets[n] : offsets[n + 1]]`.
    """
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, strings.offset * 4)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def lengths(strings: pa.Array) -> Ints:
    """Return each string's length in bytes, with 0 for a null."""
    bounds = bytes_of(strings.fill_null("") if strings.null_count else strings)[1]
    return bounds[1:] - bounds[:-1]


def from_bytes(data: Bytes, bounds: Ints, kind: pa.DataType | None = None) -> pa.Array:
    """Build an Arrow array, binary by default, from bytes and offsets as `bytes_of` gives them."""
    buffers = [None, pa.py_buffer(bounds.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind or pa.binary(), len(bounds) - 1, buffers)


def windows(data: Bytes, kind: str) -> Any:
    """Return an overlapping view in which item n is the bytes from n on, read as dtype `kind`."""
    return np.ndarray(len(data) - np.dtype(kind).itemsize + 1, kind, data, strides=(1,))


def runs(mask: Flags) -> tuple[Ints, Ints]:
    """Where each run of true starts and stops. The mask must start and end with false."""
    edges = np.flatnonzero(mask[1:] != mask[:-1]) + 1
    return edges[::2], edges[1::2]


def _pieces(data: Bytes, starts: Ints, stops: Ints) -> pa.Array:
    """View the data as a binary array of gap, span, gap, span ... gap, without a copy."""
    bounds = np.empty(2 * len(starts) + 2, np.int32)
    bounds[0], bounds[1:-1:2], bounds[2:-1:2], bounds[-1] = 0, starts, stops, len(data)
    return from_bytes(data, bounds)


def cut(data: Bytes, starts: Ints, stops: Ints, missing: Flags | None = None) -> pa.Array:
    """Copy ordered, disjoint spans of the data into a binary array, null where `missing`."""
    spans = np.arange(1, 2 * len(starts), 2, dtype=np.int32)
    mask = missing if missing is not None and missing.any() else None
    return pc.take(_pieces(data, starts, stops), pa.array(spans, mask=mask), boundscheck=False)


def splice(data: Bytes, starts: Ints, stops: Ints, values: pa.Array, which: Ints) -> Bytes:
    """The data with ordered, disjoint spans replaced: span n by `values[which[n]]`."""
    if not len(starts):
        return data
    pieces = _pieces(data, starts, stops)
    order = np.arange(len(pieces), dtype=np.int32)
    order[1::2] = which + len(pieces)
    return bytes_of(pc.take(pa.concat_arrays([pieces, values]), order, boundscheck=False))[0]


def prefixes(data: Bytes, starts: Ints, stops: Ints) -> Keys:
    """Each span's first eight bytes, as a little-endian number."""
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    keys: Keys = windows(padded, "<u8")[starts] & _PREFIX_MASKS.take(stops - starts, mode="clip")
    return keys


def map_distinct(values: pa.Array, change: Callable[[Any], Any], kind: pa.DataType) -> pa.Array:
    """Apply a Python function once to each distinct value."""
    coded = values.dictionary_encode()
    return pa.array(map(change, coded.dictionary.to_pylist()), kind).take(coded.indices)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Concatenate `range(start, start + count)` for each pair, as one array."""
    stops = np.cumsum(counts)
    found: Ints = np.repeat(starts - stops + counts, counts) + np.arange(counts.sum())
    return found


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Return the sorted distinct values. On integers, np.unique is many times slower."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def earlier_equals(ordered: NDArray[Any]) -> Ints:
    """For each of the sorted values, how many equal ones come before it."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def among(values: NDArray[Any], ordered: NDArray[Any]) -> Flags:
    """Return a mask of the `values` that occur in the sorted array `ordered`."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    found: Flags = ordered.take(np.searchsorted(ordered, values), mode="clip") == values
    return found


def search(keys: Keys, ordered: Keys) -> tuple[Ints, Flags]:
    """Where each key is in the sorted array, and whether it is there at all."""
    at, order = np.zeros(len(keys), np.int64), np.argsort(keys)
    if not len(ordered):
        return at, at > 0
    at[order] = np.searchsorted(ordered, keys[order]).clip(max=len(ordered) - 1)
    return at, ordered[at] == keys


def scramble(keys: Keys) -> Keys:
    """The SplitMix64 finaliser: every bit of a key affects every bit of the result."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def combine(first: Keys, second: Keys | int) -> Keys:
    """Hash two 64-bit keys into one, row by row. Their order matters."""
    return scramble(first * GOLDEN + np.uint64(second))


_LANES = scramble(np.arange(1, _CHUNK // 8 + 1, dtype=np.uint64)) | np.uint64(1)


def hash_strings(strings: pa.Array) -> Keys:
    """A 64-bit key for each string; 0 for a null or empty one.

    Splits and model files depend on these keys, so they are the same on every machine, and must
    stay the same in every release. Arrow has no such kernel.
    """
    if strings.null_count:
        strings = strings.fill_null("")
    data, bounds = bytes_of(strings)
    if not len(data):
        return np.zeros(len(strings), np.uint64)
    sizes = np.diff(bounds)
    starts, left, firsts = bounds[:-1], sizes, None
    if sizes.max() > _CHUNK:  # A long string is hashed in chunks, whose keys are added up.
        counts = np.maximum((sizes + (_CHUNK - 1)) // _CHUNK, 1)
        firsts = np.cumsum(counts) - counts
        within = (np.arange(firsts[-1] + counts[-1]) - np.repeat(firsts, counts)) * _CHUNK
        starts, left = np.repeat(starts, counts) + within, np.repeat(sizes, counts) - within
    padded = np.concatenate([data, np.zeros(_CHUNK, np.uint8)])
    words = windows(padded, f"V{_CHUNK}")[starts]
    words = words.view(np.uint64).reshape(len(left), -1)
    words &= _CHUNK_MASKS.take(left, axis=0, mode="clip")
    # Without this, a change in a word's last byte would reach only the top byte of the sum.
    words ^= words >> np.uint64(29)
    words *= GOLDEN
    words ^= words >> np.uint64(32)
    chunks = scramble(words @ _LANES + left.astype(np.uint64) * GOLDEN)
    return chunks if firsts is None else np.add.reduceat(chunks, firsts)


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    """Turn scores into probabilities that sum to 1 along the last axis."""
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def calibration_error(confidence: Floats, right: Flags, bands: int) -> float:
    """The mean gap between confidence and the share that is right, in equal bands of confidence."""
    band = np.minimum((confidence * bands).astype(int), bands - 1)
    return float(np.abs(np.bincount(band, right - confidence)).sum() / len(right))
