"""The two kinds of step that a runner applies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from ..arrays import Keys
from ..records import Batch


class Stage(Protocol):
    """Decides on each row by that row alone, so batches can go to any thread or machine."""

    @property
    def name(self) -> str: ...

    @property
    def needs(self) -> tuple[str, ...]:
        """The record columns that an input must have."""

    @property
    def settings(self) -> dict[str, Any]:
        """What the manifest records."""

    def __call__(self, batch: Batch) -> Batch: ...


@dataclass(frozen=True)
class Quota:
    """Keeps the first `limit` rows with each key, in input order. A key of 0 is exempt.

    With `across_inputs`, only the rows of earlier inputs count against a row. A quota is the
    only way in which one row's fate depends on another's.
    """

    reason: str
    keys: Callable[[pa.RecordBatch], Keys]
    limit: int = 1
    across_inputs: bool = False


Step = Stage | Quota
