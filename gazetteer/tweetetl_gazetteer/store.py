"""The shipped data files: NumPy archives of arrays and one JSON document. No pickle."""

import json
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

DATA = Path(__file__).parent / "data"

T = TypeVar("T")
_lock = threading.Lock()
_loaded: dict[str, object] = {}


def write(name: str, document: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
    np.savez_compressed(DATA / f"{name}.npz", document=np.frombuffer(text, np.uint8), **arrays)


def shipped(name: str, make: Callable[[dict[str, Any], dict[str, Any]], T]) -> T:
    """`make(document, arrays)` on a shipped file, once however many threads ask."""
    with _lock:
        if name not in _loaded:
            with np.load(DATA / f"{name}.npz", allow_pickle=False) as archive:
                arrays = dict(archive)
            _loaded[name] = make(json.loads(arrays.pop("document").tobytes()), arrays)
        return cast(T, _loaded[name])


def take(arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


def put(arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {prefix + key: values for key, values in arrays.items()}
