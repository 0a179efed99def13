"""JSON objects as a table whose columns are paths, such as `user.id`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Ints
from ...errors import TweetetlError
from ..sources.source import Source
from . import paths
from .json_decoders import Decoder, known_keys, only, raw_cells
from .json_frames import rows_of_frame
from .json_items import Batch, JsonItems
from .json_pages import rows_path
from .json_values import Decoded, Items, decode, is_object
from .paths import Keys, Objects, Seen, Tree, follow
from .table import NOT_DATA, SAMPLE_ROWS, Hints, Piece, Table, Work, by_reason

_MOST_SURPRISES = 300  # Past this many rows with new keys, the keys are data, not columns.

Object = Any  # A dictionary, or just the wanted keys of one.
Holders = Callable[[], list[Object]]  # Gives, for each row, the top-level value that holds it.


class JsonTable(Table):
    format, has_any_path = "JSON", True

    def __init__(self, source: Source, encoding: str, hints: Hints) -> None:
        super().__init__(source)
        self.encoding: str = encoding
        self._items = items = JsonItems(source, encoding)
        self._links: Mapping[str, str] = {}
        self._later: list[Object] = []  # Items that were the first to show a key.
        first = items.first()
        if len(first) == 1 and rows_of_frame(first[0]):
            items.is_document = True
            first = items.first()
        if not first:
            raise TweetetlError(
                f"{source.name} is empty, or starts with no JSON object that can be read."
            )
        self._page = rows_path(first, hints)
        items.is_document |= items.is_one_line and bool(self._page or len(first) > 1)
        self.suits_processes = not items.is_document
        self._tree: Tree = {}
        self._learn(first)

    def _learn(self, items: list[Object]) -> None:
        for row in self._rows(_numbered(items))[0].objects[:SAMPLE_ROWS]:
            paths.learn(self._tree, row)
        self._keys: dict[str, list[Keys]] = {}
        self._leaves: dict[str, Seen] = {}
        for keys, held in paths.paths_in(self._tree):
            self._keys.setdefault(name := ".".join(keys), []).append(keys)
            self._leaves |= {} if isinstance(held, dict) else {name: held}
        self.names = list(self._keys)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self._leaves, *self.source.partition]))

    @property
    def kind(self) -> object:
        return type(self)

    def link(self, links: Mapping[str, str]) -> None:
        """Join each row to an object in a list beside it, in its page or its source's companion.

        With {"includes.users": "author_id"}, the column `includes.users.name` is the name of the
        object in that list whose `id` is the row's `author_id`.
        """
        self._links = links

    def look_through(self, most_bytes: float) -> bool:
        if self._items.is_held and self.source.size > most_bytes:  # It would be loaded again.
            return False
        read = 0
        known = cache(lambda page: known_keys(self._tree, page))
        for batch in self._items.batches(self._page):
            items = batch()
            page = self._page if items.page is None else ()
            read += items.extent - len(items.encoded)
            for item in items.encoded:
                try:
                    known(page).decode(item)
                except (ValueError, RecursionError) as error:
                    if "unknown field" in (problem := str(error)) or "Expected `null`" in problem:
                        self._later += (found := decode(Items.of([item])).objects)
                        self._learn(found)
                        known.cache_clear()
                read += len(item)
                if read > most_bytes or len(self._later) > _MOST_SURPRISES:
                    return bool(self._later)
            if read > most_bytes:
                break
        return bool(self._later)

    def _first_rows(self) -> Piece:
        first = self._items.first()
        piece = self._piece(*self._rows(_numbered([*self._later, *first])), len(first))
        self._items.release()
        return piece

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        # Coordinates are parsed from text in the end, and most boxes are never looked at.
        raw = frozenset(self._paths_to_decode(filter(self._is_numbers, names)))
        wanted = frozenset(self._paths_to_decode(names))
        has_links = bool(self._links and self._page)
        pages = cache(partial(self._pages, only(wanted, raw))) if self._items.is_document else list
        for batch in self._items.batches(self._page, has_links, with_rejects=True):
            yield partial(self._parse, batch, wanted, raw, pages)
        self._items.release()

    def _pages(self, decoder: Decoder) -> list[Object]:
        """The pages of a document whose rows are streamed, without those rows."""
        found = decode(items := self._items.beside_rows(self._page), decoder)
        by_line = dict(zip(found.lines.tolist(), found.objects, strict=True))
        return list(map(by_line.get, items.lines.tolist()))

    def _parse(
        self,
        batch: Batch,
        wanted: frozenset[Keys],
        raw: frozenset[Keys],
        pages: Callable[[], list[Object]],
    ) -> Piece:
        items = batch()
        decoded = decode(items, only(wanted, raw))
        rows, holders = self._rows(decoded, items.page is not None, items.raw)
        if (page := items.page) is not None:
            holders = partial(lambda count: [pages()[page]] * count, len(rows.objects))
        piece = self._piece(rows, holders, items.extent)
        piece.raw = items.raw
        return piece

    def _is_numbers(self, name: str) -> bool:
        return self._leaves.get(name) == Seen.NUMBERS and not self._link_of(name)

    def _keys_of(self, name: str) -> list[Keys]:
        """The ways in which a row may hold a path: a key may have dots of its own."""
        if name in self._keys:
            return self._keys[name]
        flat = "." in name and any("." in key for key in self._tree)
        return [tuple(name.split(".")), *[(name,)] * flat]

    def _link_of(self, name: str) -> str | None:
        return next((link for link in self._links if name.startswith(f"{link}.")), None)

    def _paths_to_decode(self, names: Iterable[str]) -> Iterator[Keys]:
        for name in names:
            if link := self._link_of(name):
                yield from (tuple(name.split(".")), (*link.split("."), "id"))
                name = self._links[link]
            for keys in self._keys_of(name):
                yield from (keys, self._page + keys)

    def _rows(
        self, items: Decoded, are_rows: bool = False, raw: Callable[[int], str] = str
    ) -> tuple[Decoded, Holders]:
        """Return the rows in some items. `are_rows` says that they are out of their page.

        `raw` gives a rejected line as it was written, from its number.
        """
        if not self._page:
            return items, lambda: items.objects
        lines, rows, holders, faults = [], [], [], []
        lists = repeat(None) if are_rows else follow(items.objects, self._page)
        for line, item, listed in zip(items.lines.tolist(), items.objects, lists, strict=False):
            found = listed if isinstance(listed, list) else [listed or item] if item else []
            objects = [row for row in found if is_object(row)]
            if not found or len(objects) < len(found):
                fault = line, "malformed" if found else NOT_DATA, raw(line)
                faults += [fault] * max(len(found) - len(objects), 1)
            lines += [line] * len(objects)
            holders += [item] * len(objects)
            rows += objects
        rejects = [*items.rejects, *by_reason(faults)]
        return Decoded(rows, np.array(lines, np.int64), rejects), lambda: holders

    def _piece(self, decoded: Decoded, holders: Holders, extent: int) -> Piece:
        """Build a piece from decoded rows.

        No function here may refer to itself, or its block would wait for the garbage collector.
        """
        rows, lines, rejects = decoded
        objects, nothing = Objects(rows), [None] * len(rows)

        def own(name: str) -> list[Any]:
            ways = [one.values for one in map(objects.at, self._keys_of(name)) if one]
            found, *others = ways or [nothing]
            for other in others:
                found = [b if a is None else a for a, b in zip(found, other, strict=True)]
            return found

        def values(name: str) -> list[Any]:
            if not (link := self._link_of(name)):
                return own(name)
            if own(self._links[link]) is nothing:
                return nothing
            return follow(linked(link), name[len(link) + 1 :].split("."))

        @cache
        def linked(link: str) -> list[Any]:
            lists = follow(holders(), link.split("."))
            if self.source.companion:
                lists = follow([companion()], link.split(".")[-1:]) * len(rows)
            return _look_up(own(self._links[link]), lists)

        @cache
        def companion() -> Any:
            assert self.source.companion
            batches = JsonItems(self.source.companion, self.encoding).batches()
            return next((one for batch in batches for one in decode(batch()).objects), None)

        def column(name: str, among: Ints | None) -> pa.Array:
            found = values(name)
            if found is nothing:
                return pa.nulls(len(found if among is None else among), pa.string())
            as_text = raw_cells if self._is_numbers(name) else paths.cells
            return as_text(found if among is None else [found[row] for row in among.tolist()])

        return Piece(column, lines, extent, rejects)


def _numbered(objects: list[Object]) -> Decoded:
    return Decoded(objects, np.arange(1, len(objects) + 1), [])


def _look_up(ids: list[Any], lists: list[Any]) -> list[Any]:
    """For each row, the object in its list that has its id. Rows of a page share one list."""
    if lists.count(None) == len(lists):
        return lists
    distinct = {id(one): one if isinstance(one, list) else [] for one in lists}
    indexes = {
        key: dict(zip(map(str, follow(objects, ["id"])), objects, strict=True))
        for key, objects in distinct.items()
    }
    return [key and indexes[id(one)].get(str(key)) for key, one in zip(ids, lists, strict=True)]
