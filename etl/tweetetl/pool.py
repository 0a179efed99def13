"""A thread pool that gives results in order, with a bounded number of tasks under way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
_SPARE = 2  # Tasks that wait in the queue, so that one slow task leaves no thread idle.


class Pool(ThreadPoolExecutor):
    """One thread for each core, or `most` threads if that is fewer.

    The cores are counted by `pyarrow.cpu_count()`, which OMP_NUM_THREADS overrides.
    """

    def __init__(self, most: int | None = None) -> None:
        self.size: int = min(pa.cpu_count(), most or pa.cpu_count())
        super().__init__(self.size, "tweetetl")

    def ordered(self, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
        """Call each task on a thread, and yield the results in the order of the tasks.

        Unlike `map`, which submits every task at once, this holds only a few in memory.
        """
        pending: deque[Future[T]] = deque()
        for task in tasks:
            pending.append(self.submit(task))
            while pending and (len(pending) > self.size + _SPARE or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)
