"""Process-wide settings that make the command line faster. The Python API changes none of them.

docs/architecture.md gives how much slower a job is without each.
"""

import ctypes
import gc
import os
import sys
from contextlib import suppress
from functools import cache
from typing import NoReturn

from .. import runners

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From malloc.h.


@cache
def tune() -> None:
    """Apply every setting, once. Call it before NumPy or pyarrow is imported: it imports both."""
    runners.may_fork = True
    # As NumPy loads, each BLAS thread would spin on a core that another command of a pipe needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Or Python searches the libraries' objects for cycles as they load.
    if sys.platform == "linux":
        _reuse_freed_memory()
    _import_pyarrow_without_pandas()


def exit_without_teardown(status: int) -> NoReturn:
    """End the process without freeing every library's objects first. Close all outputs before."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


def _reuse_freed_memory() -> None:
    """glibc would return each batch's memory to the kernel, and fault it in again for the next."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "gnu_get_libc_version"):
        return
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
    libc.mallopt(_M_ARENA_MAX, 1)  # So that a new thread reuses what the first has freed.
    import numpy as np

    # NumPy asks for huge pages under a large array, and that part of the heap keeps them once it
    # is freed. These arrays are never written, so they take no memory.
    arrays = [np.empty(31 << 20, np.uint8) for _ in range(3)]
    del arrays


class _PandasBlocker:
    """An import hook under which `import pandas` fails."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ImportError(name)


def _import_pyarrow_without_pandas() -> None:
    """pyarrow imports pandas, if it can, at its first conversion. Later imports of it work."""
    import pyarrow as pa

    sys.meta_path.insert(0, _PandasBlocker)
    try:
        pa.array([0]).to_numpy()
    finally:
        sys.meta_path.remove(_PandasBlocker)
