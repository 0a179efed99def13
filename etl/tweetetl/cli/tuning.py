"""Settings for the whole process, which are safe only on the command line, where it is ours."""

import ctypes
import gc
import os
import sys

from ..runners import forks

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENAS = -1, -3, -8  # From malloc.h.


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


def _avoid_page_faults() -> None:
    """glibc would return each batch's buffers to the kernel, and fault them in for the next."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "gnu_get_libc_version"):
        return
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
    libc.mallopt(_ARENAS, 1)  # So that a new thread reuses what the first has freed.


def tune() -> None:
    # BLAS threads take time to start, and would spin against our own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    forks.allowed = True
    if sys.platform == "linux":
        _avoid_page_faults()
    _start_pyarrow_without_pandas()
