"""Divide rows between train and test so that no author and no text is on both sides.

It takes two passes. The first gives each row a group and counts the groups; `plan` chooses the
groups that fill the test set; the second sends each row to its group's side. Choosing by size,
not by hash alone, holds the test share even when one bot wrote a tenth of the file.

Only rows with real positions are tested on. An inferred row is trained on, unless its group was
chosen for the test set. Then it is dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..arrays import (
    Flags,
    Ints,
    Keys,
    among,
    combine,
    distinct,
    flags,
    hash_strings,
    lengths,
    scramble,
)
from ..errors import TweetetlError
from ..records import FROM_TEXT, GROUP, TEXT_KEY, Batch
from .position import is_inferred
from .quotas import groups_of, post_keys, text_keys
from .sides import KnownSides
from .stopwords import english
from .text import clean_texts
from .wordset import WordSet

# Groups are pooled in this many buckets, so the plan for a billion rows is as small as any.
_BUCKET_BITS = 18


class Census(NamedTuple):
    """The distinct `groups` in some rows, and in `sizes` how many rows of each may be tested on.

    `inferred` has the group of each of the others.

    If duplicate texts are kept, `links` pairs each row's group with its text's hash, so that groups
    which share a text can be put on one side.
    """

    groups: Keys
    sizes: Ints
    inferred: Keys
    links: Keys
    checksum: int
    anonymous_rows: int


@dataclass(frozen=True)
class Plan:
    """The groups that were chosen for the test set, and how many rows they hold.

    `fingerprint` tells the files of this split from those of another. `inferred_rows` are trained
    on, and `withheld_rows` are the inferred rows of the test groups.
    """

    test_groups: Keys
    fingerprint: str
    test_rows: int
    anonymous_rows: int
    inferred_rows: int
    withheld_rows: int

    @cached_property
    def _test_buckets(self) -> Flags:
        buckets = np.zeros(1 << _BUCKET_BITS, bool)
        buckets[self.test_groups[self.test_groups < len(buckets)]] = True
        return buckets

    def withhold(self, rows: pa.RecordBatch) -> Batch:
        """Drop the rows that belong on neither side."""
        return Batch(rows).drop(inferred_beside_test=self.is_test(rows) & is_inferred(rows))

    def is_test(self, rows: pa.RecordBatch) -> Flags:
        """Return a mask of the rows that are in the test groups."""
        groups = rows[GROUP].to_numpy()
        if groups.max(initial=0) < 1 << _BUCKET_BITS:  # A table is quicker than a search.
            return self._test_buckets.take(groups.view(np.int64))
        return among(groups, self.test_groups)


@dataclass(frozen=True)
class Split:
    """With `like`, each group that an earlier split had stays on its side."""

    test_size: float
    by: str
    seed: int
    keep_duplicates: bool
    like: KnownSides | None = None
    name = "split"

    def __post_init__(self) -> None:
        if not 0 < self.test_size < 1:
            raise TweetetlError(f"--test-size is a share between 0 and 1, not {self.test_size}.")
        if self.like and (self.by != "user" or self.keep_duplicates):
            raise TweetetlError(
                "--like keeps authors and texts on their sides, so it cannot go with --by row, "
                "--by time or --keep-duplicates."
            )

    @property
    def needs(self) -> tuple[str, ...]:
        return ("text", "created_at") if self.by == "time" else ("text",)

    @property
    def settings(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "like"}
        return own | ({"like": self.like.split_id} if self.like else {})

    @property
    def _links_by_text(self) -> bool:
        return self.keep_duplicates and self.by == "user"

    def __call__(self, batch: Batch) -> Batch:
        batch = batch.drop(position_from_text=is_inferred(batch.rows, FROM_TEXT))
        if TEXT_KEY not in batch.rows.schema.names:
            batch = _with_text_keys(batch)
        if self.by == "time":
            batch = batch.drop(no_date=flags(batch.rows["created_at"].is_null()))
        if self.like:
            groups = groups_of(batch.rows)
            batch = batch.assign(**{GROUP: pa.array(self._seeded(groups))})
            return batch.drop(duplicate_text=self.like.would_cross(groups, text_keys(batch.rows)))
        return batch.assign(**{GROUP: pa.array(self._groups(batch.rows))})

    def _seeded(self, keys: Keys) -> Keys:
        return combine(keys, int(self.seed))

    def _groups(self, rows: pa.RecordBatch) -> Keys:
        if self.by == "time":
            micros: Keys = rows["created_at"].cast(pa.int64()).to_numpy().view(np.uint64)
            return ~(micros ^ np.uint64(1 << 63))  # The latest sorts first.
        keys = self._seeded(post_keys(rows) if self.by == "row" else groups_of(rows))
        # In a bucket, an inferred row could be withheld for the sake of a stranger.
        exact = self._links_by_text or "geo_level" in rows.schema.names
        return keys if exact else keys >> np.uint64(64 - _BUCKET_BITS)

    def census(self, rows: pa.RecordBatch) -> Census:
        """Count the rows in each group, for a batch that this stage has been applied to."""
        groups = rows[GROUP].to_numpy()
        links = (
            np.stack([groups, text_keys(rows)], 1)
            if self._links_by_text
            else np.empty((0, 2), "u8")
        )
        checksum = int(combine(groups, lengths(rows["text"]).astype(np.uint64)).sum())
        inferred = is_inferred(rows)
        found, sizes = np.unique(groups[~inferred], return_counts=True)
        links, anonymous = links[links[:, 1] != 0], rows["user"].null_count
        return Census(found, sizes, groups[inferred], links, checksum, anonymous)

    def plan(self, censuses: Sequence[Census]) -> Plan:
        """Choose the test groups, given the census of every batch."""
        *arrays, checksums, anonymous = zip(*censuses, strict=True)
        every, counts, inferred, links = map(np.concatenate, arrays)
        groups = distinct(np.append(every, inferred))
        which = np.searchsorted(groups, every)
        unit = _components(groups, links) if len(links) else np.arange(len(groups))
        sizes = np.bincount(unit[which], counts, len(groups)).astype(np.int64)
        chosen, by_time = np.zeros(len(groups), bool), self.by == "time"
        target = self.test_size * sizes.sum()
        if self.like:
            chosen = self._choose_like(self.like, groups, sizes, target)
        else:
            chosen[sizes > 0] = _choose_test_units(sizes[sizes > 0], target, in_order=by_time)
        if by_time:  # No inferred row may be later than a test row.
            chosen = np.logical_or.accumulate(chosen[::-1])[::-1]
        test_groups = groups[chosen[unit]]
        fingerprint = (sum(checksums) + int(scramble(~test_groups).sum())) % (1 << 64)
        withheld = int(among(inferred, test_groups).sum())
        return Plan(
            test_groups,
            fingerprint=f"{fingerprint:016x}",
            test_rows=int(sizes[chosen].sum()),
            anonymous_rows=sum(anonymous),
            inferred_rows=len(inferred) - withheld,
            withheld_rows=withheld,
        )

    def _choose_like(self, like: KnownSides, groups: Keys, sizes: Ints, target: float) -> Flags:
        """A mask of the test groups: the earlier ones, and new ones to reach `target` rows."""
        known = self._seeded(like.groups.keys)
        chosen = among(groups, np.sort(known[like.groups.is_test]))
        is_new = ~among(groups, np.sort(known)) & (sizes > 0)
        chosen[is_new] = _fill(sizes[is_new], round(target) - int(sizes[chosen].sum()))
        return chosen


def _with_text_keys(batch: Batch) -> Batch:
    """Add `clean_text`, if it is missing, and the hash by which duplicate texts are found.

    The hash includes stop words, which a stored `clean_text` may have lost.
    """
    rows = batch.rows
    cleaned = all_words = clean_texts(rows["text"]).all_words
    if "clean_text" in rows.schema.names:
        # A text of stop words alone is cleaned to "", which pandas and R read back as missing.
        missing = rows["text"].filter(rows["clean_text"].is_null())
        if len(missing) and lengths(clean_texts(missing, WordSet(english())).text).any():
            raise TweetetlError("Only some rows have been cleaned. Run clean on all, then split.")
        cleaned = rows["clean_text"].fill_null("")
    return batch.assign(clean_text=cleaned, **{TEXT_KEY: pa.array(hash_strings(all_words))})


def held_for_test(groups: Keys, test_size: float) -> Flags:
    """Return a mask of about `test_size` of the rows, with each group wholly in or out.

    `groups` has a key for each row. Groups are taken in order of key, so the keys must be random.
    """
    _, which, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return _choose_test_units(sizes, test_size * len(groups), in_order=False)[which]


def _components(groups: Keys, links: Keys) -> Ints:
    """Return a unit number for each group. Groups joined by shared texts have the same one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes = np.searchsorted(groups, links[:, 0])
    _, first, text = np.unique(links[:, 1], return_index=True, return_inverse=True)
    edges = coo_array((np.ones(len(nodes), bool), (nodes, nodes[first][text])), (len(groups),) * 2)
    units: Ints = connected_components(edges, directed=False)[1]
    return units


def _choose_test_units(sizes: Ints, target: float, in_order: bool) -> Flags:
    """Given each unit's rows, return a mask of units that together hold about `target` rows.

    Units are taken in turn while they fit, leaving at least one on each side. With `in_order`, none
    is skipped.
    """
    chosen = np.cumsum(sizes) - sizes / 2 <= target if in_order else _fill(sizes, round(target))
    if len(sizes) > 1 and not chosen.any():
        chosen[0 if in_order else sizes.argmin()] = True
    if chosen.all():
        chosen[-1:] = False
    return chosen


def _fill(sizes: Ints, room: int) -> Flags:
    """A mask of the units that are taken, in turn, for as long as any fits in the room left."""
    chosen = np.zeros(len(sizes), bool)
    while len(fitting := np.flatnonzero(~chosen & (sizes <= room))):
        taken = fitting[np.cumsum(sizes[fitting]) <= room]
        chosen[taken] = True
        room -= int(sizes[taken].sum())
    return chosen
