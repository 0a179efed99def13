"""Drop duplicates, and cap the rows of each author or template.

A `*_keys` function gives each row a 64-bit hash, equal for rows that count as the same, or 0 if the
row has nothing to compare. `QuotaCounter` finds the rows past the limit for their key.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import (
    Flags,
    Ints,
    Keys,
    among,
    bytes_of,
    combine,
    distinct,
    earlier_equals,
    flags,
    hash_strings,
    whole,
)
from ..options import Settings
from ..records import STRING, TEXT_KEY, Batch
from .base import Quota, Step, Survey
from .position import is_inferred
from .text import clean_texts, prose

TEMPLATE_WORDS = 4
_SLOT_BITS = 22


def post_keys(rows: pa.RecordBatch) -> Keys:
    """Hash each row's id and text, even where it has only one of them."""
    return combine(hash_strings(rows["id"]), hash_strings(rows["text"]))


def tweet_keys(rows: pa.RecordBatch) -> Keys:
    """Hash each row's id and text. Ids alone will not do: files reuse or round them."""
    ids = hash_strings(rows["id"])
    if not ids.any():
        return ids
    keys: Keys = combine(ids, hash_strings(rows["text"])) * (ids != 0)
    return keys


def text_keys(rows: pa.RecordBatch | pa.Table) -> Keys:
    """Return the hash of each row's cleaned text, which an earlier stage stored."""
    keys: Keys = whole(rows[TEXT_KEY]).to_numpy()
    return keys


def author_keys(rows: pa.RecordBatch | pa.Table) -> Keys:
    """Hash each row's author, ignoring letter case and a leading @."""
    users = whole(pc.ascii_lower(rows["user"]))
    signed = (bytes_of(users)[0] == ord("@")).any()
    return hash_strings(pc.ascii_ltrim(users, "@") if signed else users)


def template_keys(rows: pa.RecordBatch | pa.Table, least: Ints | int = TEMPLATE_WORDS) -> Keys:
    """Hash each text's plain lower-case words; 0 if they are fewer than `least`.

    A bot fills its template with names, numbers, tags and links, and these words are what is left.
    """
    tokens = pc.ascii_split_whitespace(prose(whole(rows["text"])))
    words = pc.ascii_trim(tokens.values, ".,:;!?\"'()")
    plain = flags(pc.ascii_is_lower(words)) & flags(pc.ascii_is_alpha(words))
    bounds = np.append(0, np.cumsum(plain)).astype(np.int32)[tokens.offsets.to_numpy()]
    frames = pc.binary_join(pa.ListArray.from_arrays(bounds, words.filter(plain)), " ")
    keys: Keys = hash_strings(frames.cast(STRING)) * (np.diff(bounds) >= least)
    return keys


def groups_of(rows: pa.RecordBatch | pa.Table) -> Keys:
    """Return a key for each row, equal for rows that must stay on one side of a split.

    It is the hash of the author, or else of the template, or else of the text.
    """
    keys = author_keys(rows)
    for fallback in (template_keys, text_keys, lambda rows: hash_strings(whole(rows["text"]))):
        if not keys.all():
            keys[keys == 0] = fallback(rows.filter(keys == 0))
    return keys


def groups_and_texts(rows: pa.RecordBatch | pa.Table) -> tuple[Keys, Keys]:
    """The keys that a split would give rows, from just their authors and raw texts."""
    user, text = whole(rows["user"]), whole(rows["text"])
    texts = hash_strings(clean_texts(text).all_words)
    return groups_of(pa.record_batch({"user": user, "text": text, TEXT_KEY: texts})), texts


SAME_TWEET = Quota("duplicate_tweet", tweet_keys, across_inputs=True)
SAME_TEXT = Quota("duplicate_text", text_keys)


def caps(settings: Settings) -> list[Step]:
    """The quotas that the options of `filter` ask for."""
    wanted = [
        Quota("templated", template_keys, settings["max_per_template"]),
        Quota("user_cap", author_keys, settings["max_per_user"]),
    ]
    return [step for quota in wanted if quota.limit for step in (GeotagsFirst(quota), quota)]


@dataclass(frozen=True)
class GeotagsFirst(Survey):
    """Goes before a quota, and drops the inferred rows that would take a geotagged row's place."""

    quota: Quota

    def evidence(self, rows: pa.RecordBatch) -> tuple[Keys, Keys, Flags] | None:
        if "geo_level" not in rows.schema.names:
            return None
        return self.quota.keys(rows), self._posts(rows), is_inferred(rows)

    def _posts(self, rows: pa.RecordBatch) -> Keys:
        """A hash by which to find each row again."""
        return combine(post_keys(rows), author_keys(rows))

    def verdict(self, evidence: Sequence[tuple[Keys, Keys, Flags]]) -> Callable[[Batch], Batch]:
        if not evidence:  # Dask asks even so.
            return Batch.drop
        keys, posts, inferred = map(np.concatenate, zip(*evidence, strict=True))
        order = np.argsort(inferred, kind="stable")
        over = order[_repeats(keys[order]) >= self.quota.limit]
        displacing = inferred[over] & among(keys[over], distinct(keys[~inferred]))
        return partial(self._drop, distinct(posts[over[displacing]]))

    def _drop(self, posts: Keys, batch: Batch) -> Batch:
        displacing = among(self._posts(batch.rows), posts) & is_inferred(batch.rows)
        return batch.drop(**{self.quota.reason: displacing})


class QuotaCounter:
    """Applies a quota to successive batches, by remembering the keys that it has let through.

    They are held in a few sorted arrays, at 8 bytes a row.
    """

    def __init__(self, quota: Quota) -> None:
        self._quota = quota
        self._runs: list[Keys] = []
        self._used_slots = np.zeros(1 << _SLOT_BITS, bool)  # A key in a free slot needs no search.
        self._input, self._from_input = -1, [np.empty(0, np.uint64)]

    def over(self, keys: Keys, inputs: Ints) -> Flags:
        """Return a mask of the next rows that are past the limit, given their keys and inputs."""
        if not self._quota.across_inputs:
            over = self._times_seen(keys) + _repeats(keys) >= self._quota.limit
            self._add(keys[~over])
            return over
        goes_on, times = inputs == self._input, np.zeros(len(keys), np.int64)
        times[goes_on] = self._times_seen(keys[goes_on])
        if not goes_on.all():
            self._add(np.concatenate(self._from_input))
            self._input, self._from_input = inputs[-1], []
            times[~goes_on] = self._times_seen(keys[~goes_on])
            keys_by_input = np.where(keys == 0, keys, combine(keys, inputs.view(np.uint64)))
            times += _repeats(keys) - _repeats(keys_by_input)  # In this batch's earlier inputs.
            self._add(keys[inputs != self._input])
        self._from_input.append(keys[inputs == self._input])
        return times >= self._quota.limit

    def _times_seen(self, keys: Keys) -> Ints:
        order = np.flatnonzero(self._used_slots.take(_slots(keys)))
        order = order[np.argsort(keys[order])]  # Searching in order is several times faster.
        ordered, earlier = keys[order], np.zeros(len(keys), np.int64)
        for run in self._runs:
            at = np.searchsorted(run, ordered)
            known = np.flatnonzero(run.take(at, mode="clip") == ordered)
            earlier[order[known]] += np.searchsorted(run, ordered[known], "right") - at[known]
        return earlier

    def _add(self, keys: Keys) -> None:
        run = np.sort(keys[keys != 0])
        self._used_slots[_slots(run)] = True
        while self._runs and len(self._runs[-1]) < 4 * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort(kind="stable")  # Merges the two sorted halves in linear time.
        if len(run):
            self._runs.append(run)


def _slots(keys: Keys) -> Ints:
    return (keys >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


def _repeats(keys: Keys) -> Ints:
    """How many times each key has come before in the array."""
    ordered, repeats = np.sort(keys), np.zeros(len(keys), np.int64)
    rows = np.flatnonzero(among(keys, ordered[1:][ordered[1:] == ordered[:-1]]) & (keys != 0))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    repeats[rows] = earlier_equals(keys[rows])
    return repeats
