"""JSON objects as a table whose columns are paths, such as `user.id`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Ints
from ...errors import TweetetlError
from ..sources.source import Source
from . import paths
from .json_decoders import known_keys, only, raw_cells
from .json_items import Items, JsonItems, each_object, is_object, rows_of_frame
from .json_pages import rows_path
from .paths import Keys, Objects, Seen, Tree, follow
from .table import NOT_DATA, SAMPLE_ROWS, Hints, Piece, Reject, Table, Work, raw_text

_MOST_SURPRISES = 300  # Past this many rows with new keys, the keys are data, not columns.

Object = Any  # A dictionary, or just the wanted keys of one.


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

    def _learn(self, items: Iterable[Object]) -> None:
        for row in self._rows(enumerate(items), [])[1][:SAMPLE_ROWS]:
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
        if self._items.is_document and self.source.size > most_bytes:  # It would be loaded whole.
            return False
        read, known = 0, known_keys(self._tree, self._page)
        for batch in self._items:
            for item in batch():
                try:
                    known.decode(item)
                except (ValueError, RecursionError) as error:
                    if "unknown field" in str(error) or "Expected `null`" in str(error):
                        self._later += (found := [value for _, value in each_object([item], [])])
                        self._learn(found)
                        known = known_keys(self._tree, self._page)
                read += len(item)
                if read > most_bytes or len(self._later) > _MOST_SURPRISES:
                    return bool(self._later)
        return bool(self._later)

    def _first_rows(self) -> Piece:
        first = self._items.first()
        piece = self._piece(enumerate([*self._later, *first], 1), [], len(first))
        self._items.release()
        return piece

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        # A document of one page would be one vast piece, so its rows become the items.
        self._items.rows_at = () if self._links else self._page
        self._items.is_page = bool(self._links and self._page)
        yield from (partial(self._parse, batch, tuple(names)) for batch in self._items)
        self._items.release()
        self._items.rows_at = ()

    def _parse(self, batch: Items, names: Sequence[str]) -> Piece:
        items = batch()
        rejects: list[Reject] = []
        # Coordinates are parsed from text in the end, and most boxes are never looked at.
        raw = self._paths_to_decode(filter(self._is_numbers, names))
        decoder = only(frozenset(self._paths_to_decode(names)), frozenset(raw))
        piece = self._piece(each_object(items, rejects, decoder), rejects, len(items))
        piece.raw = lambda line: raw_text(bytes(items[line - 1]))
        piece.rejects = [r if r.raw else r._replace(raw=piece.raw(r.line)) for r in rejects]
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
        self, items: Iterable[tuple[int, Object]], rejects: list[Reject]
    ) -> tuple[list[int], list[Object], list[Object]]:
        """Return three lists: each row's line, the row, and the top-level item that holds it."""
        if not self._page:
            numbered = dict(items)
            rows = list(numbered.values())
            return list(numbered), rows, rows
        lines, rows, holders = [], [], []
        for line, item in items:
            (listed,) = follow([item], self._page)
            found = listed if isinstance(listed, list) else [listed or item] if item else []
            objects = [row for row in found if is_object(row)]
            rejects += [Reject(line, "malformed", "")] * (len(found) - len(objects))
            rejects += [] if found else [Reject(line, NOT_DATA, "")]
            lines += [line] * len(objects)
            holders += [item] * len(objects)
            rows += objects
        return lines, rows, holders

    def _piece(
        self, items: Iterable[tuple[int, Object]], rejects: list[Reject], extent: int
    ) -> Piece:
        """Build a piece from (line, object) pairs.

        No function here may refer to itself, or its block would wait for the garbage collector.
        """
        lines, rows, holders = self._rows(items, rejects)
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
            lists = follow(holders, link.split("."))
            if self.source.companion:
                lists = follow([companion()], link.split(".")[-1:]) * len(rows)
            return _look_up(own(self._links[link]), lists)

        @cache
        def companion() -> Any:
            assert self.source.companion
            batches = JsonItems(self.source.companion, self.encoding)
            return next((one for batch in batches for _, one in each_object(batch(), [])), None)

        def column(name: str, among: Ints | None) -> pa.Array:
            found = values(name)
            if found is nothing:
                return pa.nulls(len(found if among is None else among), pa.string())
            as_text = raw_cells if self._is_numbers(name) else paths.cells
            return as_text(found if among is None else [found[row] for row in among.tolist()])

        return Piece(column, np.array(lines, np.int64), extent, rejects)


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
