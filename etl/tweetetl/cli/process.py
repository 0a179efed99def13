"""How the command line starts, reports a fault, and ends."""

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Any

import click

from ..errors import TweetetlError, TweetetlWarning
from ..runners import forks


class Command(click.Command):
    """A command that does work, as opposed to showing help."""

    def invoke(self, context: click.Context) -> Any:
        _keep_freed_memory()
        _start_pyarrow_without_pandas()
        with warnings.catch_warnings():
            warnings.simplefilter("always", TweetetlWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"Warning: {message}", err=True
            )
            try:
                return super().invoke(context)
            except TweetetlError as error:
                raise click.ClickException(str(error)) from error
            except BrokenPipeError:
                context.exit(141)  # As the shell reports `... | head`.
            except KeyboardInterrupt:
                context.exit(130)
            except OSError as error:
                raise click.ClickException(str(error)) from error
            except MemoryError as error:
                raise click.ClickException("Out of memory.") from error


class Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ImportError(name)


def _start_pyarrow_without_pandas() -> None:
    """pyarrow looks for pandas once, at its first conversion. That import is a third of a run."""
    import pyarrow as pa

    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([0]).to_numpy()
    finally:
        sys.meta_path.remove(_NoPandas)


def _keep_freed_memory() -> None:
    """glibc would return each batch's buffers to the kernel, and fault them in for the next."""
    if sys.platform == "linux":
        import ctypes

        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            trim_threshold, mmap_threshold = -1, -3
            mallopt(trim_threshold, 64 << 20)
            mallopt(mmap_threshold, 32 << 20)


def run_as_process(group: click.Group) -> None:
    # BLAS threads take time to start, and would spin against our own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    forks.allowed = True
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that we clean up.
    try:
        group(prog_name="tweetetl")
    except SystemExit as leaving:
        # Every output is closed by now. Tearing down pyarrow would add a tenth to a run.
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(leaving.code if isinstance(leaving.code, int) else 1)
