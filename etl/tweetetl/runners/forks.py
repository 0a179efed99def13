"""Worker processes, forked for one job. Threads spend a third of their time waiting for the GIL.

Work and results are pickled through files in memory, since a pipe would copy them 64 kB at a
time. What the workers already had when they were forked travels as a number.
"""

import os
import pickle
import select
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, NoReturn, TypeVar

from ..errors import TweetetlError

T = TypeVar("T")
_SLOTS = 64

# Forking is safe only in a process that is ours, so the command line turns this on.
allowed = False


def available() -> bool:
    return allowed and hasattr(os, "memfd_create")


class Forks(ExitStack):
    def __init__(self, size: int, shared: Sequence[object]) -> None:
        super().__init__()
        self.size, self._shared = size, {id(one): one for one in shared}
        self._slots = [
            self.enter_context(os.fdopen(os.memfd_create("work"), "r+b", 0)) for _ in range(_SLOTS)
        ]
        self._free, self._done = list(range(_SLOTS)), set[int]()
        queue, self._queue = os.pipe()
        self._replies: list[int] = []
        # Python discards what a handler raises while it runs its own hooks around a fork.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            for _ in range(size):
                self._start(queue)
        finally:
            os.close(queue)
            self.callback(os.close, self._queue)
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def _start(self, queue: int) -> None:
        replies, reply = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()  # The only other threads are Arrow's, which it restarts.
        if not child:
            self._serve(queue, reply)
        os.close(reply)
        self._replies.append(replies)
        self.callback(os.close, replies)
        self.callback(os.waitpid, child, 0)
        self.callback(os.kill, child, signal.SIGKILL)

    def _put(self, slot: int, value: object) -> None:
        self._slots[slot].seek(0)
        _Pickler(self._slots[slot], self._shared).dump(value)

    def _get(self, slot: int) -> Any:
        self._slots[slot].seek(0)
        return _Unpickler(self._slots[slot], self._shared).load()

    def _serve(self, queue: int, reply: int) -> NoReturn:
        """Deaf to Ctrl-C. Ends when the queue closes, as it does however the parent ends."""
        try:
            os.close(self._queue)
            while message := os.read(queue, 1):
                try:
                    self._put(message[0], (self._get(message[0])(), None))
                except Exception as error:
                    self._put(message[0], (None, error))
                os.write(reply, message)
        finally:
            os._exit(0)

    def _result(self, slot: int) -> Any:
        while slot not in self._done:
            for replies in select.select(self._replies, [], [])[0]:
                if not (finished := os.read(replies, _SLOTS)):
                    raise TweetetlError("A worker process died. Is the machine out of memory?")
                self._done.update(finished)
        self._done.remove(slot)
        self._free.append(slot)
        result, error = self._get(slot)
        if error:
            raise error
        return result

    def ordered(self, works: Iterable[Callable[[], T]]) -> Iterator[T]:
        flying: deque[int] = deque()
        for work in works:
            flying.append(slot := self._free.pop())
            self._put(slot, work)
            del work
            os.write(self._queue, bytes([slot]))
            if len(flying) > self.size + 1:
                yield self._result(flying.popleft())
        while flying:
            yield self._result(flying.popleft())


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], shared: dict[int, object]) -> None:
        super().__init__(file, protocol=5)
        self._shared = shared

    def persistent_id(self, value: object) -> int | None:
        return id(value) if id(value) in self._shared else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], shared: dict[int, object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, number: int) -> object:
        return self._shared[number]
