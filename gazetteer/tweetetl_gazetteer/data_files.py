"""Read and write the data files that ship with the package.

A file is a line of JSON, then arrays in NumPy's format, end to end, with no pickle. An .npz archive
would do, but importing zipfile and checking sums doubles the time to load.
"""

import gzip
import io
import json
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from numpy.lib.format import read_array, write_array

DATA = Path(__file__).parent / "data"
# Inflating these would take longer than a typical run's lookups in them.
UNCOMPRESSED = ("england", "countries", "names")

T = TypeVar("T")
_lock = threading.Lock()
_loaded: dict[str, object] = {}


def write(name: str, document: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Save a JSON document and named arrays as the package's data file `name`."""
    file = io.BytesIO()
    header = json.dumps([document, list(arrays)], ensure_ascii=False, separators=(",", ":"))
    file.write(header.encode() + b"\n")
    for array in arrays.values():
        write_array(file, array, allow_pickle=False)
    content = file.getvalue()
    _path(name).write_bytes(content if name in UNCOMPRESSED else gzip.compress(content, mtime=0))


def read_once(name: str, make: Callable[[dict[str, Any], dict[str, Any]], T]) -> T:
    """Read the data file `name` and return `make(document, arrays)`, cached for all threads."""
    with _lock:
        if name not in _loaded:
            with _path(name).open("rb") as raw:
                file = raw if name in UNCOMPRESSED else io.BytesIO(gzip.decompress(raw.read()))
                document, keys = json.loads(file.readline())
                arrays = {key: read_array(file, allow_pickle=False) for key in keys}
            _loaded[name] = make(document, arrays)
        return cast(T, _loaded[name])


def select_prefix(arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The arrays whose keys start with `prefix`, with the prefix removed."""
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


def add_prefix(arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The same arrays, with `prefix` before each key."""
    return {prefix + key: values for key, values in arrays.items()}


def _path(name: str) -> Path:
    return DATA / (f"{name}.bin" if name in UNCOMPRESSED else f"{name}.bin.gz")
