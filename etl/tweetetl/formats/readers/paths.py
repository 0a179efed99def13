"""Nested objects as columns: {"user": {"id": 7}} has the paths `user` and `user.id`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain, repeat
from types import NoneType
from typing import Any

import pyarrow as pa

from ...arrays import Ints
from ...records import STRING
from ..values.strings import as_text, decoded, texts

MAX_DEPTH = 100
# How a cell that holds an object starts, in JSON and as Python prints a dict or a class.
OBJECT = r"""^(\{\s*u?["']|[A-Z]\w*\(\w+=)"""

Keys = tuple[str, ...]


class Seen(IntEnum):
    """The kind of value that a key has held so far, if not an object."""

    NOTHING = 0
    VALUES = 1
    NUMBERS = 2  # Lists of them, perhaps in further lists.


Tree = dict[str, "Tree | Seen"]  # The keys that have been seen.


def learn(tree: Tree, value: dict[str, Any], depth: int = 0) -> None:
    """Add an object's keys to a tree."""
    for key, inner in value.items():
        known = tree.get(key)
        if type(inner) is dict and inner and depth < MAX_DEPTH and not _is_typed_value(inner):
            if not isinstance(known, dict):
                known = tree[key] = {}
            learn(known, inner, depth + 1)
        elif not known:
            tree[key] = _seen(inner)


def _seen(value: Any) -> Seen:
    first = value
    while type(first) is list and first:
        first = first[0]
    if type(value) is list and type(first) is float:
        return Seen.NUMBERS
    return Seen.NOTHING if value is None else Seen.VALUES


def paths_in(tree: Tree, above: Keys = ()) -> Iterator[tuple[Keys, "Tree | Seen"]]:
    """Every path, and what it leads to."""
    for key, inner in tree.items():
        yield (*above, key), inner
        if isinstance(inner, dict):
            yield from paths_in(inner, (*above, key))


def follow(values: list[Any], keys: Iterable[str]) -> list[Any]:
    """What each value has at the keys, or None."""
    found = Objects(values).at(keys)
    return found.values if found else [None] * len(values)


@lru_cache(maxsize=1024)
def selector(key: str) -> tuple[str, str | None]:
    found = re.fullmatch(r"(\w+)\[([a-z_]+)\]", key)
    return (found[1], found[2]) if found else (key, None)


def _of_type(objects: Any, kind: str) -> Any:
    if type(objects) is not list:
        return None
    kinds = follow(objects, ["type"])
    return objects[kinds.index(kind)] if kind in kinds else None


def _is_typed_value(value: dict[str, Any]) -> bool:
    """As MongoDB writes one: {"$numberLong": "7"}."""
    return len(value) == 1 and next(iter(value)).startswith(("$number", "$date", "$oid"))


def _plain(value: Any) -> Any:
    while type(value) is dict and _is_typed_value(value):
        (value,) = value.values()
    return value or None  # R writes {} for no value.


def cells(values: Sequence[Any]) -> pa.Array:
    """Return decoded JSON values as a column of text."""
    try:
        return pa.array(values, STRING)
    except (pa.ArrowException, TypeError):
        return as_text([_plain(v) if type(v) in (dict, list) else v for v in values])


class Objects:
    """The values that some rows hold at one path. Each path below it is followed only once."""

    def __init__(self, values: list[Any]) -> None:
        self.values = values
        self._inner: dict[str, Objects | None] = {}

    @cached_property
    def _types(self) -> set[type]:
        return set(map(type, self.values))

    @cached_property
    def _fields(self) -> dict[str, list[Any]] | None:
        """If the objects are all of one kind of struct, each of its fields, from a single pass."""
        kind, *others = self._types - {NoneType} or {NoneType}
        if others or not hasattr(kind, "__struct_fields__"):
            return None
        from msgspec.structs import astuple

        blank, names = kind(), kind.__struct_fields__
        structs = self.values
        if NoneType in self._types:
            structs = [blank if value is None else value for value in structs]
        flat = list(chain.from_iterable(map(astuple, structs)))
        return {name: flat[at :: len(names)] for at, name in enumerate(names)}

    def at(self, keys: Iterable[str]) -> "Objects | None":
        """Return the values under further keys, or None if no row has anything there.

        A key such as `links[quoted]` picks, from a list of objects, the one of that `type`.
        """
        here = self
        for key in keys:
            if key not in here._inner:
                here._inner[key] = here._below(*selector(key))
            if not (inner := here._inner[key]):
                return None
            here = inner
        return here

    def _below(self, key: str, kind: str | None) -> "Objects | None":
        nothing = [None] * len(self.values)
        if self._fields is not None:
            found = self._fields.get(attribute(key), nothing)
        elif dict in self._types:
            found = [value.get(key) if type(value) is dict else None for value in self.values]
        else:
            found = list(map(getattr, self.values, repeat(attribute(key)), nothing))
        if kind and found != nothing:
            found = [_of_type(value, kind) for value in found]
        return None if found == nothing else Objects(found)


@lru_cache(maxsize=4096)
def attribute(key: str) -> str:
    """Return the attribute name for a key in a msgspec struct. No str or list has such a name."""
    return "key_" + key.encode().hex()


class ObjectColumn:
    """A column whose cells hold objects. Each distinct one is parsed once, when first asked for."""

    def __init__(self, column: pa.Array) -> None:
        self._cells = texts(decoded(column)[0])
        self._parsed: dict[str | None, Any] = {None: None}

    def objects(self, rows: Ints | None = None) -> list[Any]:
        from ..values.literals import literal

        written = (self._cells if rows is None else self._cells.take(rows)).to_pylist()
        self._parsed |= {cell: literal(cell) for cell in set(written) - self._parsed.keys()}
        return [self._parsed[cell] for cell in written]

    def at(self, path: str, rows: Ints | None) -> pa.Array:
        return cells(follow(self.objects(rows), path.split(".")))
