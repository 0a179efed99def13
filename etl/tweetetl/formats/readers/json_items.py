"""The top-level values of a JSON file: its lines, the items of an array, or indented documents."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice, pairwise
from typing import Any

import msgspec

from ... import bitmaps
from ...errors import TweetetlError
from ...wording import encodable
from ..sources.blocks import MAX_RECORD_BYTES, Block, Ends, record_blocks
from ..sources.decoding import newline_of, utf8_blocks
from ..sources.source import Source
from .header import JSON_TITLE
from .json_decoders import Decoder, Partial, inside
from .paths import Keys, follow
from .table import Reject, raw_text

MAX_DOCUMENT_BYTES = 2 << 30
_BATCH_ITEMS, _BATCH_BYTES = 8192, 16 << 20
_FIRST_ITEMS, _PARTIAL_BYTES = 100, 1 << 20
# A script that sets a variable to JSON, as in an account's archive.
_ASSIGNMENT = rb"\s*(?:var\s+)?[\w.]+\s*=\s*(?=[\[{])"
_DOCUMENT = rb"\s*(?:\[|[^\r\n]*(?:[\[{]|\}\{\"[^\r\n]*\})[ \t]*[\r\n]|\{.*,[ \t\r]*\n[ \t]+\")"
_ANY = msgspec.json.Decoder()
_OBJECTS = (Partial, dict)

Item = bytes | memoryview | msgspec.Raw
Items = Callable[[], Sequence[Item]]


def decode(item: Item, decoder: Decoder = _ANY) -> Any:
    """Raises ValueError or RecursionError for an item that cannot be read."""
    try:
        return decoder.decode(item)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        text = bytes(item).decode()
        if re.match(r"\s*\{u?'", text):  # A script printed the object instead of saving it.
            from ..values.literals import literal

            return decoder.decode(msgspec.json.encode(literal(text)))
        # Real archives hold NaN and half of an emoji's surrogate pair, which strict JSON forbids.
        value = json.loads(text.rstrip(", \r"), parse_constant=lambda name: None, strict=False)
        return decoder.decode(encodable(json.dumps(value, ensure_ascii=False)))


def is_object(value: Any) -> bool:
    return isinstance(value, _OBJECTS)


def each_object(
    items: Sequence[Item], rejects: list[Reject], decoder: Decoder = _ANY
) -> Iterator[tuple[int, Any]]:
    """The number and value of each item that is an object. Others, unless blank, are rejected."""
    for number, item in enumerate(items, 1):
        reason = "malformed"
        try:
            if isinstance(value := decode(item, decoder), _OBJECTS):
                yield number, value
                continue
        except (ValueError, RecursionError) as error:
            reason = "bad_encoding" if isinstance(error, UnicodeError) else reason
        if bytes(item).strip():
            rejects.append(Reject(number, reason, raw_text(bytes(item))))


class JsonItems:
    """Iterates over batches of values that are still encoded. A document is held in memory."""

    def __init__(self, source: Source, encoding: str) -> None:
        self._source, self._encoding = source, encoding
        start = self._start()
        self._newline = newline_of(start)
        self.is_one_line = self._newline not in start.strip()
        if self.is_one_line and len(start) > MAX_RECORD_BYTES:  # Too long for a pattern.
            self.is_document = bool(re.match(_ASSIGNMENT + rb"|\s*\[", start)) or b'}{"' in start
        else:
            self.is_document = bool(re.match(_ASSIGNMENT + b"|" + _DOCUMENT, start + b"\n"))
        self.rows_at: Keys = ()  # Where a document that is one object has its items.
        self.is_page = False  # Whether that object is itself the item, as rows have links into it.
        self._document: list[Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_document": None}

    def _start(self) -> bytes:
        """Enough to hold a whole line, unless that is over the limit for one."""
        start = bytearray()
        with closing(utf8_blocks(self._source, self._encoding)) as blocks:
            for block in blocks:
                start += block
                has_break = b"\n" in block or b"\r" in block
                ends_a_line = has_break and re.search(rb"[\r\n]\S", block.lstrip())
                if ends_a_line or len(start) > MAX_RECORD_BYTES:
                    break
        title = re.match(JSON_TITLE, start)
        return bytes(start[title.end() if title else 0 :])

    def first(self) -> list[dict[str, Any]]:
        """Return the first few objects, without reading them all. The last may be cut short."""
        start = self._start()
        is_all = self._source.done == 1 and len(start) <= MAX_RECORD_BYTES
        if not (self.is_document or (self.is_one_line and not is_all)):
            lines = start.split(self._newline, 2 * _FIRST_ITEMS)[: 2 * _FIRST_ITEMS]
            return [value for _, value in each_object(lines, [])]
        if self._document is None and not is_all and (values := _partial(start)):
            return values[:_FIRST_ITEMS]
        items = self._loaded()[:_FIRST_ITEMS]
        return [value for _, value in each_object(items, [])]

    def __iter__(self) -> Iterator[Items]:
        if not self.is_document:
            for block in record_blocks(self._source, self._encoding, Ends(self._newline)):
                yield partial(_lines, block, ord(self._newline))
            return
        items = self._loaded()
        largest = max(map(len, items[:_FIRST_ITEMS]), default=1)
        size = min(_BATCH_ITEMS, _BATCH_BYTES // largest + 1)
        for start in range(0, len(items), size):
            yield partial(list, items[start : start + size])

    def release(self) -> None:
        self._document = None

    def _loaded(self) -> list[Any]:
        if self._document is None:
            try:
                self._document = self._items_of(self._read())
            except RecursionError as error:
                message = f"{self._source.name} is nested too deeply to be posts."
                raise TweetetlError(message) from error
            except ValueError as error:
                raise TweetetlError(f"{self._source.name} is not valid JSON: {error}.") from error
        return self._document

    def _read(self) -> bytearray:
        data = bytearray()
        for block in utf8_blocks(self._source, self._encoding):
            data += block
            if len(data) > MAX_DOCUMENT_BYTES:
                raise TweetetlError(
                    f"{self._source.name} is a JSON document over the limit of "
                    f"{MAX_DOCUMENT_BYTES >> 30} GB. Convert it to JSON lines: jq -c '.[]'"
                )
        if above := re.match(b"%s|%s" % (_ASSIGNMENT, JSON_TITLE), data):
            del data[: above.end()]
        return data

    def _items_of(self, data: bytearray) -> list[Any]:
        kind = inside(self.rows_at, list[msgspec.Raw])
        with suppress(msgspec.DecodeError):
            (items,) = follow([msgspec.json.decode(data, type=kind)], self.rows_at)
            if items is not None:
                return list(items)
        with suppress(msgspec.DecodeError):
            if self.is_page:
                return [msgspec.json.decode(data, type=msgspec.Raw)]
        values = _values(data.decode())
        if len(values) == 1 and isinstance(values[0], dict):
            values = rows_of_frame(values[0]) or values
        try:
            return list(map(msgspec.json.encode, values))
        except UnicodeError:  # Half of a surrogate pair, which `decode` will mend.
            return [json.dumps(value).encode() for value in values]


def _partial(start: bytes) -> list[dict[str, Any]]:
    """The objects in the start of a document, if it is strict JSON and not a frame of columns."""
    import jiter

    with suppress(ValueError):
        text = re.sub(b"^" + _ASSIGNMENT, b"", start[:_PARTIAL_BYTES]).decode(errors="ignore")
        value = jiter.from_json(text.encode(), partial_mode="trailing-strings")
        if isinstance(value, list):
            return [one for one in value[:-1] or value if isinstance(one, dict)]
        return [] if rows_of_frame(value) else [value]
    return []


def _lines(load: Block, newline: int) -> list[memoryview]:
    block = load()
    ends, view = bitmaps.positions(*bitmaps.find(block, newline)).tolist(), block.data
    return [view[start + 1 : end] for start, end in pairwise([-1, *ends])]


def _values(text: str) -> list[Any]:
    """Indented objects, or several arrays, one after another."""
    found, at, reader = [], 0, json.JSONDecoder(strict=False)
    while start := re.compile(r"[^\s,;]").search(text, at):
        value, at = reader.raw_decode(text, start.start())
        found += value if isinstance(value, list) else [value]
    return found


def rows_of_frame(frame: dict[str, Any]) -> list[Any] | None:
    """The rows of a table that pandas or R saved as one object: by column, by index or split."""
    parts = list(frame.values())
    if isinstance(frame.get("columns"), list) and isinstance(frame.get("data"), list):
        rows = (row for row in frame["data"] if isinstance(row, list))
        return [dict(zip(map(str, frame["columns"]), row, strict=False)) for row in rows]
    if parts and all(isinstance(part, dict) and part for part in parts):
        if all(map(str.isdigit, frame)):
            return parts
        if all(key.isdigit() for part in parts for key in islice(part, 5)):
            return [{name: part.get(key) for name, part in frame.items()} for key in parts[0]]
    lists = all(isinstance(part, list) and part and not isinstance(part[0], dict) for part in parts)
    if lists and len(set(map(len, parts))) == 1:
        return [dict(zip(frame, row, strict=True)) for row in zip(*parts, strict=True)]
    return None
