"""Run steps over the inputs on this machine, in order, with a bounded amount in flight."""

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
from ..formats.parsing import Part, Screen, parse
from ..pool import Pool
from ..records import ORIGIN, Batch, merge, sources_of
from ..stages.base import Quota, Step, Survey, stages_in
from ..stages.geocode import Geocode
from ..stages.quotas import Seen

if TYPE_CHECKING:
    from .processes import Workers

Executor = Callable[[Iterable[Callable[[], Any]]], Iterator[Any]]
SMALL_BYTES = 2 << 20
_FEW_PIECES = 3
_BYTES_PER_PROCESS = 4 << 20  # Less input than this does not repay starting a worker.
_WAITING_BYTES = 24 << 20  # More than this waits for a survey on disk.


class Stopped(NamedTuple):
    """A batch at step number `step`, with that quota's keys or that survey's evidence."""

    batch: Batch
    step: int
    summary: Any = None


class Route(NamedTuple):
    """The steps that every batch takes. With `whole_drops`, dropped rows keep their columns."""

    steps: Sequence[Step]
    whole_drops: bool

    def advance(self, batch: Batch, start: int = 0) -> Stopped:
        """Take steps until one needs to know of other batches, or there are no more."""
        for number, step in enumerate(self.steps[start:], start):
            if isinstance(step, Quota | Survey):
                summary = (step.keys if isinstance(step, Quota) else step.evidence)(batch.rows)
                if summary is not None:
                    return Stopped(batch.compact(self.whole_drops), number, summary)
            else:
                batch = step(batch)
        return Stopped(batch.compact(self.whole_drops), len(self.steps))


def plan(steps: Sequence[Step], whole_drops: bool) -> tuple[Screen, Route]:
    """Geocoding drops most of an export, so where it comes first, the reader applies it early."""
    if steps and isinstance(steps[0], Geocode):
        return Screen(whole_drops, steps[0]), Route(steps[1:], whole_drops)
    return Screen(whole_drops), Route(steps, whole_drops)


def _can_fork() -> bool:
    """Other threads do not survive a fork, and PyTorch would wait for its own for ever."""
    alone = threading.active_count() == 1 and "torch" not in sys.modules
    return runners.may_fork and sys.platform == "linux" and alone


def _fork_workers(
    inputs: Sequence[Input], shared: Sequence[object], cores: int
) -> "Workers | None":
    """Worker processes, if they are allowed and the inputs are large enough to repay them."""
    size = min(cores, sum(one.source.size for one in inputs) // _BYTES_PER_PROCESS)
    if size < 2 or not (_can_fork() and all(one.table.suits_processes for one in inputs)):
        return None
    try:
        from .processes import Workers

        return Workers(size, [*shared, *inputs, *(one.table for one in inputs)])
    except (OSError, NotImplementedError):  # The system refused semaphores, memory or processes.
        return None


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


def _first(parts: Sequence[Part], screen: Screen, route: Route) -> tuple[Stopped, int, int]:
    parsed = [parse(list(alike), screen) for _, alike in groupby(parts, lambda part: part[0].kind)]
    batches, extents = zip(*parsed, strict=True)
    return route.advance(merge(batches)), parts[-1][0].number, extents[-1]


def read(
    inputs: Sequence[Input],
    screen: Screen,
    route: Route,
    executor: Executor,
    on_batch: Callable[[], None] = lambda: None,
) -> Iterator[Stopped]:
    """A task cannot know how many lines came before it, so they are added here."""
    lines: Counter[int] = Counter()
    tasks = (partial(_first, parts, screen, route) for parts in _tasks(inputs))
    for stopped, number, extent in executor(tasks):
        on_batch()
        yield stopped._replace(batch=stopped.batch.shift(lines[number]))
        lines[number] += extent


def _past_quota(route: Route, stopped: Stopped, reason: str, over: Flags) -> Stopped:
    return route.advance(stopped.batch.drop(**{reason: over}), stopped.step + 1)


def _limited(done: Iterable[Stopped], quota: Quota, route: Route) -> Iterator[Callable[[], Any]]:
    seen = Seen(quota)
    for stopped in done:
        over = seen.over(stopped.summary, sources_of(stopped.batch.rows[ORIGIN].to_numpy()))
        yield partial(_past_quota, route, stopped._replace(summary=None), quota.reason, over)


def _surveyed(
    done: Iterable[Stopped], survey: Survey, step: int, route: Route, pool: Pool
) -> Iterator[Stopped]:
    """Batches flow on until one must wait for the survey. Then all do, to stay in order."""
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
        for stopped in chain([first], done):
            if stopped.step == step:
                evidence.append(stopped.summary)
            pickle.dump(stopped, spool)
            waiting += 1
        verdict = survey.verdict(evidence)

        def resume(one: Stopped) -> Stopped:
            return route.advance(verdict(one.batch), step + 1) if one.step == step else one

        spool.seek(0)
        yield from pool.ordered(partial(resume, pickle.load(spool)) for _ in range(waiting))


def in_turn(works: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    return (work() for work in works)


def process(
    inputs: Sequence[Input],
    steps: Sequence[Step],
    whole_drops: bool,
    pool: Pool,
    cleanup: ExitStack,
    on_batch: Callable[[], None],
) -> Iterator[Batch]:
    """Every batch after its last step, in order. `on_batch` is called as each is read."""
    screen, route = plan(steps, whole_drops)
    if workers := _fork_workers(inputs, [screen, route], pool.size):
        cleanup.enter_context(workers)

    def executor(tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        return pool.ordered((partial(workers.call, task) for task in tasks) if workers else tasks)

    done = read(inputs, screen, route, executor, on_batch)
    for number, step in enumerate(route.steps):
        if isinstance(step, Survey):
            done = _surveyed(done, step, number, route, pool)
        elif isinstance(step, Quota):
            # With no stage next, there is too little to do to be worth the journey to a worker.
            busy = stages_in(route.steps[number + 1 : number + 2])
            done = (executor if busy else in_turn)(_limited(done, step, route))
    yield from (stopped.batch for stopped in done)
    if workers:
        workers.stop()
