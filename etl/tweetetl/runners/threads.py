"""Run steps over batches in a thread pool, keeping their order and a bounded number in flight."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from ..arrays import Keys
from ..formats.inputs import Input, Screen
from ..formats.reading import read_batches
from ..pool import Pool
from ..records import ORIGIN, Batch, sources_of
from ..stages.base import Quota, Step
from ..stages.geocode import Geocode
from ..stages.quotas import Seen

T = TypeVar("T")
Work = Callable[[], Batch]


def screen_of(steps: Sequence[Any], rejects: bool) -> tuple[Screen, Sequence[Any]]:
    """Geocoding drops most of an export, so where it comes first, the reader applies it early."""
    if steps and isinstance(steps[0], Geocode):
        return Screen(steps[0], rejects), steps[1:]
    return Screen(Batch.drop, rejects), steps


def process(
    inputs: Sequence[Input],
    steps: Sequence[Step],
    last: Callable[[Batch], T],
    pool: Pool,
    rejects: bool,
) -> Iterator[T]:
    """Stages between two quotas run as one task, and `last` joins the final task."""
    screen, steps = screen_of(steps, rejects)
    works: Iterator[Work] = (batch.drop for batch in read_batches(inputs, pool.ordered, screen))
    for step in steps:
        works = _limited(works, step, pool) if isinstance(step, Quota) else _then(works, step)
    return pool.ordered(_then(works, last))


def _then(works: Iterable[Work], step: Callable[[Batch], T]) -> Iterator[Callable[[], T]]:
    return (partial(lambda work: step(work()), work) for work in works)


def _limited(works: Iterable[Work], quota: Quota, pool: Pool) -> Iterator[Work]:
    def keyed(batch: Batch) -> tuple[Batch, Keys]:
        return batch, quota.keys(batch.rows)

    seen = Seen(quota)
    for batch, keys in pool.ordered(_then(works, keyed)):
        yield partial(
            batch.drop, **{quota.reason: seen.over(keys, sources_of(batch.rows[ORIGIN].to_numpy()))}
        )
