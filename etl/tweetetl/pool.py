"""A thread pool that gives results in order, with a bounded amount of work in flight."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa

T = TypeVar("T")
# Past this, reading in order is the limit, and more threads would only hold more batches.
_MOST_THREADS = 8


class Pool(ThreadPoolExecutor):
    """Sized by `pyarrow.cpu_count()`, which OMP_NUM_THREADS sets."""

    def __init__(self, most: int = _MOST_THREADS) -> None:
        self.size = min(pa.cpu_count(), most)
        super().__init__(self.size, "tweetetl")
        # glibc keeps freed memory up to the size of the largest buffer that it has seen freed.
        # Otherwise each batch would fault its pages in afresh. This one is never touched.
        np.empty(31 << 20, np.uint8)

    def ordered(self, works: Iterable[Callable[[], T]]) -> Iterator[T]:
        flying: deque[Future[T]] = deque()
        for work in works:
            flying.append(self.submit(work))
            while flying and (len(flying) > self.size or flying[0].done()):
                yield flying.popleft().result()
        while flying:
            yield flying.popleft().result()

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)
