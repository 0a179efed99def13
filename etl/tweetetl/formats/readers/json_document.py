"""Stream the items of a JSON document: arrays, objects with a list of rows, or several of these.

Nothing here parses JSON. A run of an array is cut where an item seems to end, and the cut is right
only if the run then decodes as an array of its own. Elsewhere the standard library's decoder says
where each value ends. ijson is many times slower, refuses NaN, and spoils half a surrogate pair.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

import msgspec

from ...errors import TweetetlError
from ..sources.blocks import MAX_RECORD_BYTES
from ..sources.decoding import utf8_blocks
from ..sources.source import Source
from .header import JSON_TITLE
from .json_decoders import inside
from .json_frames import rows_of_frame
from .json_values import Item
from .paths import Keys, follow

MAX_HELD_BYTES = 2 << 30
WHOLE_BYTES = 16 << 20  # A document this small is one batch, if it is strict JSON.
RUN_BYTES = 1 << 20
# A script that sets a variable to JSON, as in an account's archive.
ASSIGNMENT = rb"\s*(?:var\s+)?[\w.]+\s*=\s*(?=[\[{])"
_GUESSES = 4
_FIRST_KEY = re.compile(rb'\{\s*"[^"]{0,100}"')
_SPACE, _BETWEEN = re.compile(rb"\s*"), re.compile(rb"[\s,;]*")
_OPENING = re.compile(r"[\s,;]*[\[{]")
_RAW_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_LOOSE = json.JSONDecoder(strict=False)

Run = list[Item]


class _Value(NamedTuple):
    decoded: Any
    size: int  # In bytes.
    is_utf8: bool


class Document:
    """One reading of a document, as runs of items, each with the number of its page or None.

    A page is a top-level object whose rows, at the keys `rows_at`, are given in its place. With
    `whole_pages`, a document that is one small page is an item instead.
    """

    def __init__(self, source: Source, encoding: str, rows_at: Keys, whole_pages: bool) -> None:
        self._source, self._encoding = source, encoding
        self._rows_at, self._whole_pages = rows_at, whole_pages
        self._blocks = utf8_blocks(source, encoding)
        self._unread = bytearray()
        self._done = self._last_size = self._pages = 0
        self._held = 0  # How many bytes of pages, besides their rows, are in memory.
        self._may_hold = self._has_begun = self.is_frame = False
        self._beside: Run | None = None
        self.is_in_memory = False  # Whether all that is left of the source has been loaded.

    def beside_rows(self) -> Run:
        """Read the document, and return each page without its rows."""
        self._beside = []
        deque(self, maxlen=0)
        return self._beside

    def __iter__(self) -> Iterator[tuple[Run, int | None]]:
        try:
            with closing(self._blocks):
                self._fill(WHOLE_BYTES + 1)
                if above := re.match(b"%s|%s" % (ASSIGNMENT, JSON_TITLE), self._unread):
                    self._pass(above.end())
                whole = self._strict_items() if self.is_in_memory else None
                page = 0 if self._rows_at and not self._whole_pages else None
                yield from self._top_level() if whole is None else [(whole, page)]
        except RecursionError as error:
            raise TweetetlError(f"{self._source.name} is nested too deeply to be posts.") from error

    def _strict_items(self) -> Run | None:
        with suppress(msgspec.DecodeError):
            if self._whole_pages and self._next() == b"{":
                return [msgspec.json.decode(bytes(self._unread), type=msgspec.Raw)]
            kind = inside(self._rows_at, list[msgspec.Raw])
            return follow([msgspec.json.decode(bytes(self._unread), type=kind)], self._rows_at)[0]
        return None

    def _top_level(self) -> Iterator[tuple[Run, int | None]]:
        while start := self._next(_BETWEEN):
            is_page = start == b"{" and self._rows_at
            # A first value is seldom short, and is then spared the slower decoder.
            values = self._short_values() if is_page or self._has_begun else None
            if values is not None:
                yield _encoded(values), None
            elif start == b"[":
                yield from ((run, None) for run in self._array())
            else:
                yield from self._page() if is_page else [(self._whole_value(), None)]
            self._has_begun = True

    def _short_values(self) -> list[Any] | None:
        """Take the top-level values that end within a run, if any do. An array gives its items."""
        self._fill(RUN_BYTES)
        text, values, end = self._text(RUN_BYTES), [], 0
        with suppress(ValueError):
            while start := _OPENING.match(text, end):
                value, end = _LOOSE.raw_decode(text, start.end() - 1)
                values += value if isinstance(value, list) else [value]
        self._pass_utf8(*_measured(text, end))
        return values if end else None

    def _whole_value(self) -> Run:
        value, size, is_utf8 = self._peek(may_be_all=not self._has_begun)
        self._pass_utf8(size, is_utf8)
        is_alone = isinstance(value, dict) and not (self._has_begun or self._next(_BETWEEN))
        rows = rows_of_frame(value) if is_alone else None
        self.is_frame = bool(rows)
        return _encoded(rows or [value])

    def _page(self) -> Iterator[tuple[Run, int | None]]:
        others: dict[str, Any] = {}
        has_rows = False
        for run in self._object(self._rows_at, others):
            has_rows = True
            yield run, self._pages
        if not has_rows:
            yield _encoded([others]), None
        elif self._beside is not None:
            self._beside += _encoded([others])
        self._pages += has_rows
        if self._beside is None:
            self._held = 0

    def _object(self, keys: Keys, others: dict[str, Any]) -> Iterator[Run]:
        """Yield the items of the array at `keys`, and put all other members in `others`."""
        is_over = self._open(b"{}")
        while not is_over:
            if self._next() != b'"':
                raise self._invalid("Expecting a key in double quotes")
            key = self._take()
            self._expect(b":")
            if key != keys[0] or self._next() != (b"{" if keys[1:] else b"["):
                others[key] = self._take()
            elif keys[1:]:
                others[key] = {}
                yield from self._object(keys[1:], others[key])
            else:
                yield from self._array()
            is_over = self._expect(b",}") == b"}"

    def _array(self) -> Iterator[Run]:
        is_over = self._open(b"[]")
        while not is_over:
            if run := self._guessed_run():
                is_over = self._expect(b",]") == b"]"
            stop = 0 if run else self._done + RUN_BYTES
            while self._done < stop and not is_over:
                size = self._peek().size
                run.append(bytes(self._unread[:size]))
                self._pass(size)
                is_over = self._expect(b",]") == b"]"
            yield run

    def _guessed_run(self) -> Run:
        """Take the items before one that starts as the first does, or else to the array's end."""
        self._next()
        self._fill(2 * RUN_BYTES)
        if not (first := _FIRST_KEY.match(self._unread)):
            return []
        seams = re.compile(rb"\}\s*,\s*" + re.escape(first[0]))
        cuts = [
            seam.start() + 1
            for seam in islice(seams.finditer(self._unread, RUN_BYTES, 2 * RUN_BYTES), _GUESSES)
        ]
        with suppress(ValueError):
            for cut in cuts or [self._unread.rindex(b"]", 0, 2 * RUN_BYTES)]:
                if run := _items_in(b"[%s]" % memoryview(self._unread)[:cut]):
                    self._pass(cut)
                    return run
        return []

    def _take(self) -> Any:
        """Take the next value, to be held until its page ends."""
        value = self._peek()
        self._pass(value.size)
        self._held += value.size
        self._check_held(self._held)
        return value.decoded

    def _peek(self, may_be_all: bool = False) -> _Value:
        """Decode the next value, from more and more bytes until they hold it."""
        self._next()
        size = RUN_BYTES if may_be_all else max(2 * self._last_size, 256)
        while True:
            self._fill(size + 1)
            text = self._text(size)
            is_all = len(self._unread) <= size
            try:
                value, end = _LOOSE.raw_decode(text)
                if is_all or end + 2 < len(text):  # A number may have been cut, even at its "e-".
                    self._last_size, is_utf8 = _measured(text, end)
                    return _Value(value, self._last_size, is_utf8)
            except json.JSONDecodeError as error:
                was_cut = error.msg.startswith("Unterminated") or error.pos + 16 > len(text)
                if is_all or not was_cut:
                    raise self._invalid(error.msg, _measured(text, error.pos)[0]) from error
            except ValueError as error:
                raise self._invalid("A number is too long in the value") from error
            self._check_held(len(self._unread) if may_be_all else size + 1)
            size = max(4 * size, MAX_HELD_BYTES if may_be_all else 0)

    def _check_held(self, size: int) -> None:
        """Refuse to hold more than a record of a source that is too large to be held whole."""
        if size <= MAX_RECORD_BYTES or self._may_hold:
            return
        with closing(self._source.blocks(RUN_BYTES)) as blocks:
            sizes = chain([self._source.size], accumulate(map(len, blocks)))
            self._may_hold = all(size <= MAX_HELD_BYTES for size in sizes)
        if not self._may_hold:
            raise TweetetlError(
                f"{self._source.name} has over {MAX_RECORD_BYTES >> 20} MB of JSON that cannot be "
                f"read row by row, and the limit for such a file is {MAX_HELD_BYTES >> 30} GB. "
                "Save it as JSON lines: in pandas, with orient='records' and lines=True."
            )

    def _fill(self, size: int) -> None:
        while len(self._unread) < size and not self.is_in_memory:
            block = next(self._blocks, None)
            self._unread += block or b""
            self.is_in_memory = block is None

    def _pass(self, size: int) -> None:
        del self._unread[:size]
        self._done += size

    def _pass_utf8(self, size: int, is_utf8: bool) -> None:
        if not is_utf8:
            raise self._invalid("There are bytes that are not UTF-8 in the values")
        self._pass(size)

    def _text(self, size: int) -> str:
        return str(memoryview(self._unread)[:size], "utf-8", "surrogateescape")

    def _next(self, skipped: re.Pattern[bytes] = _SPACE) -> bytes:
        """Pass what may be skipped, and return the byte after it, which is empty at the end."""
        while True:
            self._fill(1)
            found = skipped.match(self._unread)
            if not (size := found.end() if found else 0):
                return bytes(self._unread[:1])
            self._pass(size)

    def _open(self, brackets: bytes) -> bool:
        """Pass an opening bracket. If the closing one is next, pass that too, and return True."""
        self._expect(brackets[:1])
        return self._next() == brackets[1:] and bool(self._expect(brackets[1:]))

    def _expect(self, marks: bytes) -> bytes:
        if not (found := self._next()) or found not in marks:
            raise self._invalid("Expecting " + " or ".join(map(repr, marks.decode())))
        self._pass(1)
        return found

    def _invalid(self, problem: str, ahead: int = 0) -> TweetetlError:
        where = f"{problem.removesuffix(' at')} at byte {self._done + ahead:,}"
        return TweetetlError(f"{self._source.name} is not valid JSON: {where}.")


def _items_in(array: bytes) -> Run:
    """The items of an array, or none if it stops inside one. Raises ValueError for other faults."""
    try:
        return list(_RAW_ITEMS.decode(array))
    except msgspec.DecodeError as error:
        return [] if "truncated" in str(error) else _encoded(_LOOSE.decode(array.decode()))


def _measured(text: str, end: int) -> tuple[int, bool]:
    """How many bytes gave the text up to `end`, and whether they were UTF-8."""
    try:
        return end if text.isascii() else len(text[:end].encode()), True
    except UnicodeError:
        return len(text[:end].encode(errors="surrogateescape")), False


def _encoded(values: list[Any]) -> Run:
    try:
        return list(map(msgspec.json.encode, values))
    except UnicodeError:  # Half of a surrogate pair, which `decode` will mend.
        return [json.dumps(value).encode() for value in values]
