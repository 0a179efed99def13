"""A model file is a zip of one JSON document and some NumPy arrays. Loading one runs no code."""

import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import TweetetlError
from ..formats.provenance import to_json
from ..formats.writers.staging import Staging
from ..version import __version__

Array = NDArray[Any]
Arrays = dict[str, Array]
Meta = dict[str, Any]

FORMAT = "tweetetl-model"
FORMAT_VERSION = 1
_DOCUMENT = "model.json"
# What code raises when the contents of a file are not as it expects.
DAMAGE = (LookupError, ValueError, TypeError, AttributeError, RecursionError)


def save(path: str | os.PathLike[str], meta: Meta, arrays: Arrays) -> None:
    """Write the file whole or not at all. The same model always makes the same bytes."""
    document = meta | {"format": FORMAT, "format_version": FORMAT_VERSION, "tweetetl": __version__}
    with Staging() as staging, zipfile.ZipFile(staging.reserve(path), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), to_json(document, 1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(array), allow_pickle=False)


def load(path: str | os.PathLike[str]) -> tuple[Meta, Arrays]:
    """What `save` wrote. A damaged, foreign or newer file is refused."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if any(entry.compress_type or entry.flag_bits & 1 for entry in entries):
                raise ValueError("its contents are compressed or encrypted")
            meta = json.loads(archive.read(_DOCUMENT))
            if meta["format"] != FORMAT:
                raise ValueError("it is in another format")
            if meta["format_version"] > FORMAT_VERSION:
                raise TweetetlError(f"{path} was saved by a newer tweetetl. Upgrade to use it.")
            arrays = {
                entry.filename.removesuffix(".npy"): np.lib.format.read_array(
                    archive.open(entry), allow_pickle=False
                )
                for entry in entries
                if entry.filename != _DOCUMENT
            }
    except OSError as error:
        raise TweetetlError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, NotImplementedError, EOFError, MemoryError, *DAMAGE) as error:
        raise damaged(path, error) from error
    return meta, arrays


def damaged(path: object, error: Exception) -> TweetetlError:
    return TweetetlError(f"{path} is damaged, or is not a tweetetl model ({error}).")


def add_prefix(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """The arrays, renamed `prefix.name`. An empty prefix changes nothing."""
    return {f"{prefix}.{name}" if prefix else name: array for name, array in arrays.items()}


def strip_prefix(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """The arrays that `add_prefix` gave this prefix, by their own names."""
    start = prefix and f"{prefix}."
    return {name.removeprefix(start): one for name, one in arrays.items() if name.startswith(start)}


def check_shapes(arrays: Arrays, axes: Mapping[str, str], cities: int) -> None:
    """Raises ValueError if the arrays' lengths disagree, as in a damaged file.

    `axes` names each array's axes, such as {"starts": "features+1", "centres": "2 CITIES"}. Axes
    with one name have one length: everywhere if it is in capitals, or else under one prefix.
    """
    lengths = {("", "CITIES"): cities}
    for name, array in arrays.items():
        prefix, _, last = name.rpartition(".")
        if not (spelt := axes.get(".".join(name.split(".")[-2:])) or axes.get(last)):
            continue
        for axis, length in zip(spelt.split(), array.shape, strict=True):
            axis, _, extra = axis.partition("+")
            length -= int(extra or 0)
            scope = "" if axis.isupper() else prefix
            expected = int(axis) if axis.isdigit() else lengths.setdefault((scope, axis), length)
            if length != expected:
                raise ValueError(f"its array {name} has the wrong length")
