"""The top-level values of a JSON file: its lines, the items of an array, or indented documents."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from ..sources.blocks import MAX_RECORD_BYTES, Ends, record_blocks
from ..sources.decoding import newline_of, utf8_blocks
from ..sources.source import Source
from .header import JSON_TITLE
from .json_document import ASSIGNMENT, Document, Run
from .json_frames import rows_of_frame
from .json_values import Items, decode, lines_of
from .paths import Keys

_BATCH_ITEMS, _BATCH_BYTES = 8192, 16 << 20
_FIRST_ITEMS, _PARTIAL_BYTES = 100, 1 << 20
_DOCUMENT = rb"\s*(?:\[|[^\r\n]*(?:[\[{]|\}\{\"[^\r\n]*\})[ \t]*[\r\n]|\{.*,[ \t\r]*\n[ \t]+\")"
# Each surrogate and control character, since jiter refuses half of a pair, and a tab in a string.
_NOT_STRICT = r"\\u[dD][89a-fA-F][\da-fA-F]{2}|[\x00-\x1f]"

Batch = Callable[[], Items]


class JsonItems:
    """Gives batches of values that are still encoded.

    A document that had to be loaded whole, or is small, is kept until `release`.
    """

    def __init__(self, source: Source, encoding: str) -> None:
        self._source, self._encoding = source, encoding
        start = self._start()
        self._newline = newline_of(start)
        self.is_one_line = self._newline not in start.strip()
        if self.is_one_line and len(start) > MAX_RECORD_BYTES:  # Too long for a pattern.
            self.is_document = bool(re.match(ASSIGNMENT + rb"|\s*\[", start)) or b'}{"' in start
        else:
            self.is_document = bool(re.match(ASSIGNMENT + b"|" + _DOCUMENT, start + b"\n"))
        self.is_held = False  # Whether it is a document that was loaded whole.
        self._is_frame = False
        self._loaded: dict[tuple[Keys, bool], list[Items]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": {}}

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
            return decode(Items.of(lines)).objects
        if not (self._loaded or is_all) and (values := _partial(start)):
            return values[:_FIRST_ITEMS]
        items = next(self._in_document((), False), Items.of([]))
        return decode(Items.of(items.encoded[:_FIRST_ITEMS])).objects

    def batches(
        self, rows_at: Keys = (), whole_pages: bool = False, with_rejects: bool = False
    ) -> Iterator[Batch]:
        """Yield a loader for each batch. See `Document` for the first two arguments."""
        if self.is_document:
            return (partial(Items, *items) for items in self._in_document(rows_at, whole_pages))
        blocks = record_blocks(self._source, self._encoding, Ends(self._newline))
        return (partial(lines_of, block, self._newline, with_rejects) for block in blocks)

    def beside_rows(self, rows_at: Keys) -> Items:
        """Read a document again, for what its pages hold besides their rows."""
        return Items.of(Document(self._source, self._encoding, rows_at, True).beside_rows())

    def release(self) -> None:
        self._loaded = {}

    def _in_document(self, rows_at: Keys, whole_pages: bool) -> Iterator[Items]:
        if self._is_frame:  # Its keys are columns, even if one has the name of a page's list.
            rows_at, whole_pages = (), False
        if (rows_at, whole_pages) in self._loaded:
            return iter(self._loaded[rows_at, whole_pages])
        document = Document(self._source, self._encoding, rows_at, whole_pages)
        batches = _batched(document)
        found = chain(list(islice(batches, 1)), batches)
        self._is_frame = document.is_frame
        if not document.is_in_memory:
            return found
        self._loaded[rows_at, whole_pages], self.is_held = (every := list(found)), True
        return iter(every)


def _batched(runs: Iterable[tuple[Run, int | None]]) -> Iterator[Items]:
    """Join short runs and divide long ones. A batch is from one page, or from none."""
    for page, alike in groupby(runs, itemgetter(1)):
        held: Run = []
        size = 0
        for run, _ in alike:
            held += run
            size += sum(map(len, run))
            if size >= _BATCH_BYTES or len(held) >= _BATCH_ITEMS:
                parts = max(size // _BATCH_BYTES, len(held) // _BATCH_ITEMS)
                step = -(-len(held) // parts)
                yield from (
                    Items.of(held[at : at + step], page) for at in range(0, len(held), step)
                )
                held, size = [], 0
        if held:
            yield Items.of(held, page)


def _partial(start: bytes) -> list[dict[str, Any]]:
    """The objects in the start of a document, unless it is a frame of columns."""
    import jiter

    text = re.sub(b"^" + ASSIGNMENT, b"", start[:_PARTIAL_BYTES]).decode(errors="ignore")
    for mend in (str, partial(re.sub, _NOT_STRICT, " ")):
        with suppress(ValueError):
            value = jiter.from_json(mend(text).encode(), partial_mode="trailing-strings")
            if isinstance(value, list):
                return [one for one in value[:-1] or value if isinstance(one, dict)]
            return [] if rows_of_frame(value) else [value]
    return []
