"""The data files in a zip or tar archive."""

import re
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import IO

from ...errors import TweetetlError
from .folders import data_files, partition_of
from .source import PIPE, Source, unpacking

WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TAR = re.compile(rb".{257}ustar(?:\x0000|  \x00)", re.S)

# Copies a stream to a temporary file, and gives that file.
Copy = Callable[[IO[bytes]], Path]


def members(source: Source, skipped: list[str], copy: Copy, first_only: bool) -> list[Source]:
    """The sources in an archive, or else the source itself. A workbook is a zip, but one source."""
    if source.path == PIPE:
        return [source]
    with closing(source.blocks(512)) as blocks:
        start = next(blocks, b"")
    if _TAR.match(start):
        return _unpack_tar(source, skipped, copy, first_only)
    if not start.startswith(_ZIP):
        return [source]
    with source.raw() as file:
        if file.read(4) not in _ZIP:
            return [source]
        entries = {e.filename: e for e in zipfile.ZipFile(file).infolist() if not e.is_dir()}
    if WORKBOOK_PARTS & set(entries):
        return [source]
    if any(entry.flag_bits & 1 or entry.compress_type == 9 for entry in entries.values()):
        raise TweetetlError(f"{source.name} is encrypted or packed with Deflate64. Unzip it first.")
    names = list(entries) if len(entries) == 1 else data_files(source.name, list(entries), skipped)
    return [
        Source(f"{source.name}/{n}", source.path, entries[n].file_size, n, None, partition_of(n))
        for n in names
    ]


def _unpack_tar(source: Source, skipped: list[str], copy: Copy, first_only: bool) -> list[Source]:
    """Copy a tar's data files to temporary ones, as it can be read only in order. Return those."""
    import tarfile

    found: dict[str, Source] = {}
    try:
        with source.raw() as raw, tarfile.open(None, "r|", unpacking(raw), 1 << 20) as archive:
            for entry in archive:
                name = entry.name.removeprefix("./")
                if entry.isfile() and (file := archive.extractfile(entry)):
                    path, partition = str(copy(file)), partition_of(name)
                    found[name] = Source(
                        f"{source.name}/{name}", path, entry.size, None, source.path, partition
                    )
                    if first_only and data_files(source.name, [name], []):
                        break
    except tarfile.TarError as error:
        raise TweetetlError(f"Cannot read {source.name}: it is damaged ({error}).") from error
    names = list(found) if len(found) == 1 else data_files(source.name, list(found), skipped)
    return [found[name] for name in names]
