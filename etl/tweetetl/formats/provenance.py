"""The counts and settings that we store with rows, in a Parquet file's or a stream's metadata."""

import json
from collections.abc import Mapping
from typing import Any

from ..errors import TweetetlError

KEY = b"tweetetl"
FORMAT_VERSION = 1


def to_json(document: Mapping[str, Any], indent: int | None = None) -> bytes:
    """Encode a manifest as JSON. It may hold NumPy's numbers, as from a loop over seeds."""
    return json.dumps(document, indent=indent, default=lambda number: number.item()).encode()


def readable(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """Return a manifest without the grid for the report's map, which is too long to read."""
    return {key: value for key, value in provenance.items() if not key.startswith("outside_")}


def pack(provenance: Mapping[str, Any]) -> dict[bytes, bytes]:
    """Return a manifest as Arrow or Parquet metadata."""
    return {KEY: to_json(provenance)}


def unpack(metadata: Mapping[bytes, bytes] | None, name: str) -> dict[str, Any] | None:
    """Return the manifest in the metadata of the file `name`, or None if it has none."""
    if not metadata or KEY not in metadata:
        return None
    try:
        provenance: dict[str, Any] = json.loads(metadata[KEY])
        newer = provenance["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise TweetetlError(f"{name} has damaged tweetetl metadata.") from error
    if newer:
        raise TweetetlError(f"{name} was written by a newer tweetetl. Upgrade to read it.")
    return provenance
