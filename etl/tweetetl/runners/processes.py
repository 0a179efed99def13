"""Run tasks on a `ProcessPoolExecutor`, for inputs so large that threads would queue for the GIL.

A task or a result is megabytes of arrays. It is pickled into shared memory, and only the number of
that buffer goes through the executor's pipes. That is faster, and the executor would hang if a
worker were killed halfway through writing a long message to a pipe.
"""

import mmap
import multiprocessing
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from io import BytesIO
from queue import SimpleQueue
from typing import Any, NamedTuple

from ..errors import TweetetlError

_BUFFER_BYTES = 64 << 20  # Only the pages that are written take any memory.

# Filled before the workers are forked, so that they inherit both.
_buffers: list[mmap.mmap] = []
_inherited: dict[int, object] = {}


class _Message(NamedTuple):
    """The number of the buffer that holds a pickle, and the pickle itself if it did not fit."""

    buffer: int
    overflow: bytes | None = None


def _inherited_object(key: int) -> object:
    return _inherited[key]


class _Pickler(pickle.Pickler):
    """Writes a reference in place of each object that the workers have inherited."""

    def reducer_override(self, value: object) -> Any:
        return (_inherited_object, (id(value),)) if id(value) in _inherited else NotImplemented


def _send(value: object, buffer: int) -> _Message:
    _buffers[buffer].seek(0)
    try:
        _Pickler(_buffers[buffer], protocol=5).dump(value)
    except ValueError:  # The buffer is full.
        _Pickler(overflow := BytesIO(), protocol=5).dump(value)
        return _Message(buffer, overflow.getvalue())
    return _Message(buffer)


def _receive(message: _Message) -> Any:
    return pickle.loads(message.overflow or _buffers[message.buffer])


def _run_task(message: _Message) -> _Message:
    """In a worker: call the task in a buffer, and put its result in the same buffer."""
    return _send(_receive(message)(), message.buffer)


def _start_worker() -> None:
    """Ctrl-C stays blocked, as the parent handles it. The executor stops a worker by SIGTERM."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The worker of a killed parent would otherwise wait for ever, and hold its pipes open."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)


class Workers(ProcessPoolExecutor):
    """`size` processes, which as many threads can `call` at once. Open only one at a time.

    With `use_this`, the current process is one of them. Tasks may refer to the `inherited` objects,
    which are never pickled.
    """

    def __init__(self, size: int, inherited: Sequence[object], use_this: bool) -> None:
        forked = size - 1 if use_this else size
        super().__init__(forked, multiprocessing.get_context("fork"), _start_worker)
        _inherited.update({id(one): one for one in inherited})
        _buffers[:] = [mmap.mmap(-1, _BUFFER_BYTES) for _ in range(forked)]
        # A buffer's number for each idle process. None stands for this one.
        self._idle: SimpleQueue[int | None] = SimpleQueue()
        for buffer in range(size):
            self._idle.put(buffer if buffer < forked else None)
        self._stopping = threading.Thread(target=self.shutdown)
        self._fork()

    def _fork(self) -> None:
        # Python discards what a signal handler raises while it runs its own hooks around a fork.
        handled = [one for one in signal.valid_signals() if callable(signal.getsignal(one))]
        before = signal.pthread_sigmask(signal.SIG_BLOCK, handled)
        try:
            # Python warns of other threads. They are only Arrow's, which it starts again.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self.submit(int)  # The executor forks all its workers at the first task.
        except OSError:
            for worker in multiprocessing.active_children():  # Or Python would wait for them.
                worker.kill()
            raise
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def call(self, task: Callable[[], Any]) -> Any:
        """Run a task in whichever process is idle, and return its result."""
        buffer = self._idle.get()
        try:
            if buffer is None:
                return task()
            return _receive(self.submit(_run_task, _send(task, buffer)).result())
        except BrokenProcessPool as error:
            raise TweetetlError("A worker process died. Is the machine out of memory?") from error
        finally:
            self._idle.put(buffer)

    def stop(self) -> None:
        """Let the forked processes end and free their memory, without waiting for them."""
        if self._stopping.ident is None:
            self._stopping.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._stopping.join()
        _buffers.clear()
        _inherited.clear()
