"""The three kinds of step that filter or label rows: `Stage`, `Quota` and `Survey`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from ..arrays import Keys
from ..records import Batch


class Stage(Protocol):
    """A step that takes a batch and returns it with rows dropped or columns added.

    It decides on each row by that row alone, so batches can go to any thread or machine.
    One that reduces rows to a summary may list, in `ignores`, columns that need not be read.
    """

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

    With `across_inputs`, only the rows of earlier inputs count against a row.
    """

    reason: str
    keys: Callable[[pa.RecordBatch], Keys]
    limit: int = 1
    across_inputs: bool = False


class Survey(ABC):
    """A step that needs a summary of all the rows before it can decide on any.

    The runner calls `evidence` on each batch and holds the batch back. After the last, it calls
    `verdict` once, and applies the result to each batch that it held.
    """

    @abstractmethod
    def evidence(self, rows: pa.RecordBatch) -> Any:
        """Return a summary of some rows, or None if they can pass without a verdict."""

    @abstractmethod
    def verdict(self, evidence: Sequence[Any]) -> Callable[[Batch], Batch]:
        """From every summary, return the function to apply to each batch that was held."""


Step = Stage | Quota | Survey


def stages_in(steps: Iterable[Step]) -> list[Stage]:
    """Return the steps that are stages, leaving out quotas and surveys."""
    return [step for step in steps if not isinstance(step, Quota | Survey)]
