"""A progress bar on a terminal, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE_S = 0.7
_ONE_BAR = threading.Lock()


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[Callable[[], float]], None]]:
    """Gives `show`, which takes a function for the amount done and calls it only if need be."""
    due = time.monotonic() + _PATIENCE_S
    bar: Any = None

    def show(done: Callable[[], float]) -> None:
        nonlocal bar
        if time.monotonic() < due or not sys.stderr.isatty():
            return
        if bar is None:
            if not _ONE_BAR.acquire(blocking=False):
                return
            stack.callback(_ONE_BAR.release)
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task(label, total=total)
        bar.update(bar.task_ids[0], completed=done())

    with ExitStack() as stack:
        yield show
