"""What `split --like` remembers of an earlier split: the side of each author and each text."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Flags, Keys, among, combine, distinct, search
from ..records import FROM_CLEAN, ORIGIN, Batch
from .quotas import groups_and_texts


@dataclass(frozen=True)
class SideKeys:
    """A stage that reduces a side's rows to hashes of their `group` and `text`, and `is_test`."""

    is_test: bool
    settings: dict[str, Any] = field(default_factory=dict)
    name = "like"
    needs, ignores = (), FROM_CLEAN

    def __call__(self, batch: Batch) -> Batch:
        rows = batch.rows
        groups, texts = groups_and_texts(rows)
        keys = {"group": groups, "text": texts, "is_test": np.full(len(rows), self.is_test)}
        return replace(batch, rows=pa.record_batch(keys | {ORIGIN: rows[ORIGIN]}))


@dataclass(frozen=True)
class _Sides:
    """Sorted distinct `keys`, and which were only ever tested on."""

    keys: Keys
    is_test: Flags

    @classmethod
    def of(cls, keys: Keys, is_test: Flags) -> "_Sides":
        """A key that was on both sides has been trained on, so it counts as train."""
        known = distinct(keys[keys != 0])
        return cls(known, ~among(known, distinct(keys[~is_test])))

    def find(self, keys: Keys) -> tuple[Flags, Flags]:
        """Which of the keys are known, and which are known to be on the test side."""
        at, is_known = search(keys, self.keys)
        return is_known, is_known & np.append(self.is_test, False)[at]


@dataclass(frozen=True)
class KnownSides:
    """`table` has each distinct row that `SideKeys` made. `split_id` is the last split's."""

    table: pa.Table
    groups: _Sides
    texts: _Sides
    split_id: str

    @classmethod
    def of(cls, table: pa.Table, split_id: str) -> "KnownSides":
        groups, texts, is_test = (table[name].to_numpy() for name in ("group", "text", "is_test"))
        once = np.unique(
            combine(combine(groups, texts), is_test.astype(np.uint64)), return_index=True
        )[1]
        return cls(
            table.take(once), _Sides.of(groups, is_test), _Sides.of(texts, is_test), split_id
        )

    def would_cross(self, groups: Keys, texts: Keys) -> Flags:
        """Which rows repeat an earlier text, and are not sure to go to the side that it was on."""
        has_side, tested_group = self.groups.find(groups)
        is_repeat, tested_text = self.texts.find(texts)
        return is_repeat & ~(has_side & (tested_group == tested_text))
