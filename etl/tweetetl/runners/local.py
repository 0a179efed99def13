"""Apply steps to the inputs' rows on this machine's cores, and yield the batches in order.

A worker parses a batch and applies stages to it, until it meets a `Quota` or a `Survey`. Those need
to see other batches too, so the main thread applies them, and then sends the batch on.
"""

import pickle
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import runners
from ..arrays import Flags
from ..formats.inputs import Input
from ..formats.parsing import Part, PositionFilter, parse
from ..pool import Pool
from ..records import ORIGIN, Batch, merge, sources_of
from ..stages.base import Quota, Step, Survey, stages_in
from ..stages.geocode import Geocode
from ..stages.quotas import QuotaCounter

if TYPE_CHECKING:
    from .processes import Workers

Executor = Callable[[Iterable[Callable[[], Any]]], Iterator[Any]]
SMALL_BYTES = 2 << 20
_FEW_PIECES = 3
_BYTES_PER_PROCESS = 4 << 20  # Less input than this does not repay starting a worker.
# In a shorter job, the main process parses too, which saves starting one worker. In a longer one,
# that would cost more in waiting for the GIL.
_LONG_JOB_BYTES = 256 << 20
_WAITING_BYTES = 24 << 20  # More than this waits for a survey on disk.


class Paused(NamedTuple):
    """A batch that has had the steps before number `step`.

    `summary` is what that step needs: a quota's keys, or a survey's evidence. It is None once the
    batch has had every step.
    """

    batch: Batch
    step: int
    summary: Any = None


class Route(NamedTuple):
    """The steps that every batch takes. With `keep_rejects`, dropped rows keep their columns."""

    steps: Sequence[Step]
    keep_rejects: bool

    def advance(self, batch: Batch, start: int = 0) -> Paused:
        """Apply steps from number `start`, until one needs other batches or there are no more."""
        for number, step in enumerate(self.steps[start:], start):
            if isinstance(step, Quota | Survey):
                summary = (step.keys if isinstance(step, Quota) else step.evidence)(batch.rows)
                if summary is not None:
                    return Paused(batch.compact(self.keep_rejects), number, summary)
            else:
                batch = step(batch)
        return Paused(batch.compact(self.keep_rejects), len(self.steps))


def plan(steps: Sequence[Step], keep_rejects: bool) -> tuple[PositionFilter, Route]:
    """Divide the steps into one that is applied during parsing, if any, and the rest.

    Geocoding drops most of an export. Where it comes first, the other columns of those rows need
    never be parsed.
    """
    if steps and isinstance(steps[0], Geocode):
        return PositionFilter(keep_rejects, steps[0]), Route(steps[1:], keep_rejects)
    return PositionFilter(keep_rejects), Route(steps, keep_rejects)


def _can_fork() -> bool:
    """Whether forking is allowed and safe.

    Other threads do not survive a fork, and PyTorch would wait for its own for ever.
    """
    alone = threading.active_count() == 1 and "torch" not in sys.modules
    return runners.may_fork and sys.platform == "linux" and alone


def _fork_workers(
    inputs: Sequence[Input], shared: Sequence[object], cores: int
) -> "Workers | None":
    """Worker processes, if they are allowed and the inputs are large enough to repay them."""
    total = sum(one.source.size for one in inputs)
    size = min(cores, total // _BYTES_PER_PROCESS)
    if size < 2 or not (_can_fork() and all(one.table.suits_processes for one in inputs)):
        return None
    try:
        from .processes import Workers

        inherited = [*shared, *inputs, *(one.table for one in inputs)]
        return Workers(size, inherited, use_this=total < _LONG_JOB_BYTES)
    except (OSError, NotImplementedError):  # The system refused semaphores, memory or processes.
        return None


def _parts_per_task(inputs: Sequence[Input]) -> Iterator[list[Part]]:
    """Yield the work for each task: one piece of a large input, or several whole small inputs.

    Small inputs are grouped because each batch has a fixed cost.
    """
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


def _parse_and_advance(
    parts: Sequence[Part], position_filter: PositionFilter, route: Route
) -> tuple[Paused, int, int]:
    """Parse some pieces into a batch, and apply its first steps.

    Also returns the number of the last input among them, and how many of its lines they held.
    """
    parsed = [
        parse(list(alike), position_filter)
        for _, alike in groupby(parts, lambda part: part[0].kind)
    ]
    batches, extents = zip(*parsed, strict=True)
    return route.advance(merge(batches)), parts[-1][0].number, extents[-1]


def read(
    inputs: Sequence[Input],
    position_filter: PositionFilter,
    route: Route,
    executor: Executor,
    on_batch: Callable[[], None] = lambda: None,
) -> Iterator[Paused]:
    """Parse the inputs on `executor`, and yield each batch, in order, at its first pause.

    A task cannot know how many lines came before its own, so line numbers are corrected here.
    """
    lines: Counter[int] = Counter()
    tasks = (
        partial(_parse_and_advance, parts, position_filter, route)
        for parts in _parts_per_task(inputs)
    )
    for paused, number, extent in executor(tasks):
        on_batch()
        yield paused._replace(batch=paused.batch.shift(lines[number]))
        lines[number] += extent


def _drop_and_advance(route: Route, paused: Paused, reason: str, over: Flags) -> Paused:
    return route.advance(paused.batch.drop(**{reason: over}), paused.step + 1)


def _quota_tasks(done: Iterable[Paused], quota: Quota, route: Route) -> Iterator[Callable[[], Any]]:
    """Count each batch against the quota. Yield a task that drops its excess rows and goes on."""
    seen = QuotaCounter(quota)
    for paused in done:
        over = seen.over(paused.summary, sources_of(paused.batch.rows[ORIGIN].to_numpy()))
        yield partial(_drop_and_advance, route, paused._replace(summary=None), quota.reason, over)


def _apply_survey(
    done: Iterable[Paused], survey: Survey, step: int, route: Route, pool: Pool
) -> Iterator[Paused]:
    """Yield the batches after the survey at number `step`, and any stages that follow it.

    Batches pass straight through until one needs the verdict. From then on all wait, to stay in
    order.
    """
    done = iter(done)
    for first in done:
        if first.step == step:
            break
        yield first
    else:
        return
    import tempfile

    evidence, waiting = [], 0
    with tempfile.SpooledTemporaryFile(_WAITING_BYTES) as spool:
        for paused in chain([first], done):
            if paused.step == step:
                evidence.append(paused.summary)
            pickle.dump(paused, spool)
            waiting += 1
        verdict = survey.verdict(evidence)

        def resume(one: Paused) -> Paused:
            return route.advance(verdict(one.batch), step + 1) if one.step == step else one

        spool.seek(0)
        yield from pool.ordered(partial(resume, pickle.load(spool)) for _ in range(waiting))


def run_serially(tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """An `Executor` that calls each task on this thread."""
    return (work() for work in tasks)


def process(
    inputs: Sequence[Input],
    steps: Sequence[Step],
    keep_rejects: bool,
    pool: Pool,
    cleanup: ExitStack,
    on_batch: Callable[[], None],
) -> Iterator[Batch]:
    """Yield every batch after its last step, in input order.

    `on_batch` is called as each is read. Any worker processes end with `cleanup` at the latest.
    """
    position_filter, route = plan(steps, keep_rejects)
    if workers := _fork_workers(inputs, [position_filter, route], pool.size):
        cleanup.enter_context(workers)

    def executor(tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        return pool.ordered((partial(workers.call, task) for task in tasks) if workers else tasks)

    done = read(inputs, position_filter, route, executor, on_batch)
    for number, step in enumerate(route.steps):
        if isinstance(step, Survey):
            done = _apply_survey(done, step, number, route, pool)
        elif isinstance(step, Quota):
            # With no stage next, there is too little to do to be worth the journey to a worker.
            busy = stages_in(route.steps[number + 1 : number + 2])
            done = (executor if busy else run_serially)(_quota_tasks(done, step, route))
    yield from (paused.batch for paused in done)
    if workers:
        workers.stop()
