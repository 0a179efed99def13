"""Open the inputs of a job: find their sources, read each as a table, and map its columns."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

import pyarrow as pa

from ..arrays import whole
from ..errors import TweetetlError
from ..options.reading import Reading
from ..options.types import Data
from ..records import BASE, RECORD, STRING
from .inputs import Input
from .layouts.mapping import Mapping, Request, map_columns, named_columns, refusal
from .layouts.names import Aliases, matcher
from .layouts.recognising import known_header, with_companions
from .layouts.roles import ALIASES
from .readers.detect import open_table
from .readers.frames import open_frame
from .readers.header import plain
from .readers.sample import Sample
from .readers.table import NOT_DATA, EmptyInput, Hints, Table
from .sources.finding import Finder
from .values.escapes import formula_guards
from .values.strings import decoded
from .values.zones import seconds_ahead

_ENOUGH_ROWS = 20  # With this many, a file speaks for the others that have its columns.


def paths_of(data: Data) -> list[str] | None:
    """None for a table in memory."""
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    if not isinstance(data, Sequence):
        return None
    if not all(isinstance(path, str | os.PathLike) for path in data):
        raise TweetetlError("A list of inputs must be of paths. Join tables first, with pd.concat.")
    return [os.fspath(path) for path in data]


def _tables(data: Data, finder: Finder, hints: Hints) -> Iterator[Table]:
    paths = paths_of(data)
    if paths is None:
        yield open_frame(data)
        return
    sources, empty, table = with_companions(finder.find(paths)), 0, None
    for source in sources:
        try:
            yield (table := open_table(source, hints, table))
        except EmptyInput:  # Collectors that rotate their files leave these.
            if (empty := empty + 1) == len(sources):
                raise
            finder.skipped.append(source.name)


def _check(options: Reading) -> None:
    if (zone := options.get("timezone")) and seconds_ahead(zone, 0) is None:
        raise TweetetlError(
            f"--timezone takes a name like Europe/London or an offset like +05:30, not {zone!r}."
        )


def mapped_tables(
    data: Data, options: Reading, request: Request, finder: Finder
) -> Iterator[tuple[Table, Mapping]]:
    """Each input's table, and how its columns map to the record. That may have problems."""
    _check(options)
    named = {role: plain(name) for role, name in named_columns(options).items()}
    bare_text = set(request.needs) == {"text"}
    hints = Hints(matcher({**ALIASES, **named}), options, known_header, bare_text, request.glance)
    settled: dict[object, Mapping] = {}
    for table in _tables(data, finder, hints):
        alike = (table.format, bool(table.source.companion), *table.columns, *table.types.values())
        mapping = settled.get(alike)
        if mapping is None:
            mapping = map_columns(sample := Sample(table), options, request)
            # In JSON, other files may have keys that this one's first rows lack.
            may_differ = table.has_any_path and mapping.needs_every_key
            if sample.is_typical(_ENOUGH_ROWS) and not may_differ:
                settled[alike] = mapping
        table.link(mapping.links)
        yield table, mapping


def open_inputs(
    data: Data, options: Reading, request: Request, finder: Finder, allow_empty: bool = False
) -> list[Input]:
    """Checks every input's columns before any row is read.

    With `allow_empty`, an input with no rows needs no columns either.
    """
    opened = []
    with suppress(*[EmptyInput] * allow_empty):
        for table, mapping in mapped_tables(data, options, request, finder):
            if not (message := refusal(table, mapping)):
                opened.append((table, mapping))
            elif not (allow_empty and _has_no_rows(table)):
                raise TweetetlError(message)
    if not opened:
        names = [*BASE, *request.needs, *(request.more or ())]
        nothing = pa.schema({name: RECORD.get(name, STRING) for name in names}).empty_table()
        return open_inputs(nothing, {}, request, finder)
    for table, mapping in opened:
        # An id may correct a time. With the text, it also shows a post that is in two inputs.
        spared = {"id", "text"} if opened[1:] else {"id"} if mapping.ids_give_times else set()
        for role in set(request.ignores) - spared:
            mapping.roles.pop(role, None)
        table.has_texts = "text" in mapping.roles or bool(mapping.joined_posts)
    mappings = {id(mapping): mapping for _, mapping in opened}.values()
    roles = {role for mapping in mappings for role in mapping.record_columns}
    schema = {name: kind for name, kind in RECORD.items() if name in BASE or name in roles}
    for table, mapping in opened:
        for name, theirs in mapping.extras.items():
            kind = table.types.get(theirs, STRING)
            schema[name] = kind if schema.get(name, kind) == kind else STRING
    return [Input(number, *one, schema, options) for number, one in enumerate(opened)]


def _has_no_rows(table: Table) -> bool:
    first = table.first_rows()
    return not (len(first.lines) or first.rejects or table.lacks_header)


def read_table(data: Data, aliases: Aliases, others: bool = False) -> pa.Table:
    """Any other table, such as a gazetteer, whole. No row may be bad.

    Columns are named by their roles in `aliases`. With `others`, the rest come too.
    """
    parts: list[pa.Table] = []
    match = matcher(aliases)
    with ExitStack() as cleanup:
        for table in _tables(data, Finder(cleanup), Hints(match, {})):
            table.look_through(float("inf"))
            roles = {name: role for role, name in match(table.columns).items()}
            wanted = {
                name: roles.get(name, name) for name in table.columns if others or name in roles
            }
            parts += _whole_pieces(table, wanted)
    return pa.concat_tables(parts, promote_options="permissive") if parts else pa.table({})


def _whole_pieces(table: Table, wanted: dict[str, str]) -> Iterator[pa.Table]:
    """`wanted` maps the table's names to those that the columns are to have."""
    before, guarded = 0, table.delimiter and "centre_lat" in table.names  # A gazetteer of ours.
    for piece in (work() for work in table.pieces(list(wanted))):
        faults = [(one.lines.min(), one.reason) for one in piece.rejects if one.reason != NOT_DATA]
        columns = {}
        for theirs, name in wanted.items():
            cells, broken = decoded(piece.column(theirs, None))
            columns[name] = formula_guards(cells) if guarded else whole(cells)
            faults += [] if broken is None else [(piece.lines[broken][0], "bad_encoding")]
        if faults:
            line, reason = min(faults)
            raise TweetetlError(f"{table.source.name}, line {before + line}: {reason} row.")
        yield pa.table(columns)
        before += piece.extent
