"""Count posts and authors in cells. A cell is a place, and perhaps a day, a week or a month.

`Count` reduces each post to a line of a tally: its cell, its author's hash, and a 1 for the post
and for each term that it uses. `add_up` leaves one line for each author in each cell, however many
posts went by. `cells_of` turns that into the counts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer.arrays import runs

from ..arrays import Flags, Floats, Ints, combine, flags, lengths, whole
from ..records import AREA_COLUMNS, FROM_CLEAN, ORIGIN, STRING, Batch
from .position import is_inferred
from .quotas import author_keys
from .terms import uses

# The columns that name each kind of place. The first tells places apart.
PLACE_COLUMNS = {"city": ("city",), "area": AREA_COLUMNS, "country": ("country",)}
AUTHOR = "__author"
_Z = 1.959964  # For a 95% interval.


@dataclass(frozen=True)
class Count:
    by: str
    per: str | None
    terms: tuple[str, ...]
    name = "count"

    @property
    def needs(self) -> tuple[str, ...]:
        wanted = {"city": self.by == "city", "created_at": self.per, "text": self.terms}
        return tuple(column for column, needed in wanted.items() if needed)

    @property
    def ignores(self) -> tuple[str, ...]:
        unused = {"text": not self.terms, "created_at": not self.per, "id": True, "lang": True}
        return (*FROM_CLEAN, *(column for column, is_unused in unused.items() if is_unused))

    @property
    def settings(self) -> dict[str, Any]:
        return {"by": self.by, "per": self.per, "term": list(self.terms)}

    @property
    def keys(self) -> list[str]:
        """The columns that name a cell."""
        return [*PLACE_COLUMNS[self.by], *([self.per] if self.per else [])]

    def __call__(self, batch: Batch) -> Batch:
        reasons = {"no_label": lengths(places_in(batch.rows, self.by)[self.keys[0]]) == 0}
        if self.per:
            reasons["no_date"] = flags(batch.rows["created_at"].is_null())
        batch = batch.drop(**reasons)
        rows = (batch := batch.tally("inferred", is_inferred(batch.rows))).rows
        line = {name: own.dictionary_encode() for name, own in places_in(rows, self.by).items()}
        line |= {AUTHOR: author_keys(rows), ORIGIN: rows[ORIGIN]}
        if self.per:
            line[self.per] = periods(rows["created_at"], self.per)
        line["posts"] = np.ones(len(rows), np.int64)
        for number, used in enumerate(uses(rows["text"], self.terms) if self.terms else ()):
            line[f"posts_{number}"] = used.astype(np.int64)
        return replace(batch, rows=pa.record_batch(line))


def places_in(rows: pa.RecordBatch, by: str) -> dict[str, pa.Array]:
    """The columns that name each row's city, area or country, as text."""
    key, *others = (rows[name].cast(STRING) for name in PLACE_COLUMNS[by])
    filled = [key, *(pc.coalesce(other, key) for other in others)]
    return dict(zip(PLACE_COLUMNS[by], filled, strict=True))


def periods(times: pa.Array, per: str) -> pa.Array:
    """The first day of each time's "day", "week" or "month", in UTC. Weeks start on Monday."""
    days = times.cast(pa.timestamp("us")).cast(pa.date32())
    return days if per == "day" else pc.floor_temporal(days, unit=per)


def add_up(tallies: Sequence[pa.Table], keys: Sequence[str]) -> pa.Table:
    """One tally from several, with a line for each author in each cell that `keys` name."""
    return _sums(pa.concat_tables(tallies), [*keys, AUTHOR])


def _sums(lines: pa.Table, keys: Sequence[str]) -> pa.Table:
    """One of the lines with each set of keys, with its counts summed over them all.

    Sorting a hash is several times faster than Arrow's `group_by` on so many groups.
    """
    lines, hashes = lines.combine_chunks(), np.zeros(len(lines), np.uint64)
    for column in (whole(lines[name]) for name in keys):
        numbers = (
            column if pa.types.is_primitive(column.type) else column.dictionary_encode().indices
        )
        hashes = combine(hashes, numbers.to_numpy(zero_copy_only=False).astype(np.uint64))
    order = np.argsort(hashes)
    starts = runs(hashes.take(order).view(np.int64))[0]
    columns = {
        name: np.add.reduceat(column.to_numpy().take(order), starts)
        if name.startswith(("posts", "people"))
        else column.take(order.take(starts))
        for name, column in zip(lines.column_names, lines.columns, strict=True)
    }
    return pa.table(columns)


class Cells(NamedTuple):
    """The counts in each cell, in order of `keys`, which is a table of their names.

    `people` are distinct authors or, unless `has_authors`, posts in their stead. `users` has, for
    each term, how many of them used it. `is_shown` marks the cells with enough people.
    """

    keys: pa.Table
    posts: Ints
    people: Ints
    users: dict[str, Ints]
    is_shown: Flags
    has_authors: bool
    least: int

    @property
    def unit(self) -> str:
        return "authors" if self.has_authors else "posts"

    @property
    def threshold(self) -> str:
        """Such as "5 authors"."""
        return f"{self.least:,} {self.unit}"

    def table(self, with_withheld: bool) -> pa.Table:
        """A row for each cell, or each cell and term. Any withheld cell's counts are null."""
        listed = np.flatnonzero(self.is_shown | with_withheld)
        cell = listed.repeat(max(len(self.users), 1))
        blank, people = ~self.is_shown[cell], self.people[cell]
        keys = self.keys.take(cell)
        columns = dict(zip(keys.column_names, keys.columns, strict=True))
        columns["posts"] = pa.array(self.posts[cell], mask=blank)
        columns["authors"] = pa.array(people, mask=blank | (not self.has_authors))
        if self.users:
            users = np.stack(list(self.users.values()), 1)[listed].ravel()
            columns["term"] = pa.array(list(self.users) * len(listed), STRING)
            columns[f"term_{self.unit}"] = pa.array(users, mask=blank)
            shares = _wilson(users, people.clip(1))
            for name, share in zip(("share", "share_low", "share_high"), shares, strict=True):
                columns[name] = pa.array(share.round(6), mask=blank)
        return pa.table(columns)


def cells_of(tally: pa.Table, keys: Sequence[str], least: int, terms: Sequence[str] = ()) -> Cells:
    """The cells in a tally that was added up by `keys`. Those under `least` authors are not shown.

    Where only some posts have an author, the others count as posts and not as people.
    """
    is_known = tally[AUTHOR].to_numpy() != 0
    has_authors = bool(is_known.any()) or not len(tally)
    lines = tally.select([*keys, "posts"])
    for suffix in ("", *(f"_{number}" for number in range(len(terms)))):
        posts = tally[f"posts{suffix}"].to_numpy()
        people = (posts > 0) & is_known if has_authors else posts
        lines = lines.append_column(f"people{suffix}", pa.array(people.astype(np.int64)))
    cells = _sums(lines, keys)
    plain = [(one.name, getattr(one.type, "value_type", one.type)) for one in cells.schema]
    cells = cells.cast(pa.schema(plain)).sort_by([(name, "ascending") for name in keys])
    users = {term: cells[f"people_{number}"].to_numpy() for number, term in enumerate(terms)}
    posts, people = cells["posts"].to_numpy(), cells["people"].to_numpy()
    return Cells(cells.select(keys), posts, people, users, people >= least, has_authors, least)


def cells_of_posts(keys: Mapping[str, Any], authors: Any, least: int) -> Cells:
    """The cells of some posts, given columns of their keys and their authors' hashes."""
    lines = pa.table({**keys, AUTHOR: authors, "posts": np.ones(len(authors), np.int64)})
    return cells_of(add_up([lines.drop_null()], list(keys)), list(keys), least)


def _wilson(users: Ints, people: Ints) -> tuple[Floats, Floats, Floats]:
    """Each share, and the ends of Wilson's interval, which holds for few people too."""
    share, weight = users / people, _Z**2 / people
    middle = (share + weight / 2) / (1 + weight)
    half = np.sqrt(share * (1 - share) * weight + weight**2 / 4) / (1 + weight)
    return share, (middle - half).clip(0, share), (middle + half).clip(share, 1)
