"""Build msgspec decoders that decode only the wanted keys of a JSON file, and skip the rest."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import bytes_of, distinct
from ...records import STRING
from .paths import Keys, Seen, Tree, attribute, cells, selector

Decoder: TypeAlias = "msgspec.json.Decoder[Any]"
_SCALAR = str | int | float | bool | None
_UNNAMEABLE = r'["\\\x00-\x1f]'  # msgspec cannot have these in a field's name.


class Partial(msgspec.Struct, gc=False):
    """Some keys of an object, for `paths.follow`. It decodes faster than a dictionary."""

    def __bool__(self) -> bool:
        return any(msgspec.structs.astuple(self))


def object_type(fields: dict[str, Any], strict: bool = False) -> Any:
    """Return a msgspec type with these keys and types, all optional. If `strict`, no others."""
    if re.search(_UNNAMEABLE, "".join(fields)):
        return dict[str, Any]
    return msgspec.defstruct(
        "Object",
        [(attribute(key), kind, None) for key, kind in fields.items()],
        bases=(Partial,),
        rename={attribute(key): key for key in fields},
        forbid_unknown_fields=strict,
    )


def inside(keys: Keys, kind: Any) -> Any:
    """The type of an object that has a `kind` at the end of some keys."""
    for key in reversed(keys):
        kind = object_type({key: kind})
    return kind


@lru_cache(maxsize=64)
def only(wanted: frozenset[Keys], raw: frozenset[Keys]) -> Decoder:
    """Decodes the wanted paths. Those that are `raw` stay as they were written: see `raw_cells`."""
    return msgspec.json.Decoder(_only(wanted, raw, ()))


def _only(wanted: Iterable[Keys], raw: frozenset[Keys], above: Keys) -> Any:
    below: dict[str, set[Keys]] = {}
    for key, *rest in wanted:
        name, kind = selector(key)
        below.setdefault(name, set()).update([tuple(rest), *[("type",)] * bool(kind)])
    fields: dict[str, Any] = {}
    for name, inner in below.items():
        if () in inner:
            fields[name] = msgspec.Raw if inner == {()} and (*above, name) in raw else Any
        else:  # Whatever else stands where an object was expected must not cost its row.
            one = _only(inner, raw, (*above, name))
            fields[name] = one | list[one | list[Any] | _SCALAR] | _SCALAR  # type: ignore[valid-type]
    return object_type(fields)


def raw_cells(values: Sequence[Any]) -> pa.Array:
    """Return JSON values as a column of text. Lists of numbers may still be undecoded."""
    if not set(map(type, values)) - {msgspec.Raw, type(None)}:
        written = pa.array([value and bytes(value) for value in values], pa.binary())
        if pc.all(pc.match_substring_regex(written, r"^(null|\[[^\"]*\d[^\"]*)$")).as_py():
            compact, data = written.view(STRING), bytes_of(written)[0]
            for space in distinct(data[data <= ord(" ")]).tolist():
                compact = pc.replace_substring(compact, chr(space), "")
            return pc.if_else(pc.equal(compact, "null"), None, compact)
    return cells([_decoded(v) if type(v) is msgspec.Raw else v for v in values])


def _decoded(value: msgspec.Raw) -> Any:
    try:
        return msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return bytes(value).decode(errors="replace")


def known_keys(tree: Tree, page: Keys) -> Decoder:
    """Return a decoder that fails on a key not in `tree`, or a value for a key that had none."""

    def kind(held: Tree | Seen) -> Any:
        if not isinstance(held, dict):
            return msgspec.Raw if held else None
        fields = {key: kind(inner) for key, inner in held.items()}
        return object_type(fields, strict=True) | list[Any] | _SCALAR

    row = kind(tree or Seen.VALUES)
    return msgspec.json.Decoder(inside(page, list[row]) if page else row)  # type: ignore[valid-type]
