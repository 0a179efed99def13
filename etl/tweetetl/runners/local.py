"""Run steps over the inputs on this machine, in order, with a bounded amount in flight."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, groupby, islice, pairwise, takewhile
from typing import Any, NamedTuple

from ..arrays import Keys
from ..formats.inputs import Input
from ..formats.parsing import Part, Screen, parse
from ..pool import Pool
from ..records import ORIGIN, Batch, merge, sources_of
from ..stages.base import Quota, Step
from ..stages.clean import Clean
from ..stages.geocode import Geocode
from ..stages.quotas import Seen
from . import forks

Executor = Callable[[Iterable[Callable[[], Any]]], Iterator[Any]]
SMALL_BYTES = 2 << 20
_FEW_PIECES = 3
_WORTH_FORKING_BYTES = 8 << 20


class Segment(NamedTuple):
    """Stages that run as one task, and the quota that follows them, if any."""

    stages: Sequence[Any]
    quota: Quota | None
    whole_drops: bool

    def __call__(self, batch: Batch) -> tuple[Batch, Keys | None]:
        for stage in self.stages:
            batch = stage(batch)
        return batch.compact(self.whole_drops), self.quota.keys(batch.rows) if self.quota else None


def plan(steps: Sequence[Step], whole_drops: bool) -> tuple[Screen, list[Segment]]:
    """Geocoding drops most of an export, so where it comes first, the reader applies it early."""
    screen, segments = Screen(whole_drops), list[Segment]()
    if steps and isinstance(steps[0], Geocode):
        screen, steps = Screen(whole_drops, steps[0]), steps[1:]
        if steps and isinstance(steps[0], Clean) and not steps[0].keep_all:
            screen = screen._replace(by_tag=steps[0].languages)
    while True:
        stages = list(takewhile(lambda step: not isinstance(step, Quota), steps))
        if len(stages) == len(steps):
            return screen, [*segments, Segment(stages, None, whole_drops)]
        quota, *steps = steps[len(stages) :]
        assert isinstance(quota, Quota)
        segments.append(Segment(stages, quota, whole_drops))


def _executor(
    inputs: Sequence[Input], shared: Sequence[object], queues: int, pool: Pool, cleanup: ExitStack
) -> Executor:
    large = sum(one.source.size for one in inputs) > _WORTH_FORKING_BYTES
    if (
        forks.available()
        and pool.size > 1
        and large
        and all(one.table.pieces_travel for one in inputs)
    ):
        shared = [*shared, *inputs, *(one.table for one in inputs)]
        return cleanup.enter_context(forks.Forks(pool.size, shared, queues)).ordered
    return pool.ordered


def _tasks(inputs: Sequence[Input]) -> Iterator[list[Part]]:
    """One piece of a large input, or several whole small ones: a batch has a fixed cost."""
    held: list[Part] = []
    size = 0
    for one in inputs:
        parts = ((one, work) for work in one.pieces())
        # A small archive can unpack to any size, so its first few pieces must be all of it.
        first = list(islice(parts, _FEW_PIECES)) if 0 < one.source.size < SMALL_BYTES else []
        small = 0 < len(first) < _FEW_PIECES
        if held and (not small or size > 2 * SMALL_BYTES):
            yield held
            held, size = [], 0
        if small:
            held, size = held + first, size + max(one.source.size, one.source.unpacked)
        else:
            yield from ([part] for part in chain(first, parts))
    if held:
        yield held


def _first(
    parts: Sequence[Part], screen: Screen, segment: Segment
) -> tuple[Batch, Keys | None, int, int]:
    parsed = [parse(list(alike), screen) for _, alike in groupby(parts, lambda part: part[0].kind)]
    batches, extents = zip(*parsed, strict=True)
    return *segment(merge(batches)), parts[-1][0].number, extents[-1]


def read(
    inputs: Sequence[Input], screen: Screen, segment: Segment, executor: Executor
) -> Iterator[tuple[Batch, Keys | None]]:
    """A task cannot know how many lines came before it, so they are added here."""
    lines: Counter[int] = Counter()
    tasks = (partial(_first, parts, screen, segment) for parts in _tasks(inputs))
    for batch, keys, number, extent in executor(tasks):
        yield batch.shift(lines[number]), keys
        lines[number] += extent


def _resume(batch: Batch, reason: str, over: Any, segment: Segment) -> tuple[Batch, Keys | None]:
    return segment(batch.drop(**{reason: over}))


def _limited(
    done: Iterable[tuple[Batch, Any]], quota: Quota, segment: Segment
) -> Iterator[Callable[[], Any]]:
    seen = Seen(quota)
    for batch, keys in done:
        over = seen.over(keys, sources_of(batch.rows[ORIGIN].to_numpy()))
        yield partial(_resume, batch, quota.reason, over, segment)


def in_turn(works: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    return (work() for work in works)


def process(
    inputs: Sequence[Input],
    steps: Sequence[Step],
    whole_drops: bool,
    pool: Pool,
    cleanup: ExitStack,
) -> Iterator[Batch]:
    screen, segments = plan(steps, whole_drops)
    executor = _executor(inputs, [screen, *segments], len(segments), pool, cleanup)
    done = read(inputs, screen, segments[0], executor)
    for before, segment in pairwise(segments):
        assert before.quota
        # With no stages, there is too little to do to be worth the journey.
        done = (executor if segment.stages else in_turn)(_limited(done, before.quota, segment))
    return (batch for batch, _ in done)
