"""A source of bytes: a file, a member of an archive, or a URL. It is decompressed as it is read."""

import lzma
import os
import re
import stat
import sys
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from isal import igzip, isal_zlib

from ...errors import TweetetlError, require_extra
from ...wording import encodable

STDIN = "standard input"
PIPE = "-"
ARROW_STREAM = b"\xff\xff\xff\xff"
_CODEC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY|\x17rE))|(?P<zstd>\x28\xb5\x2f\xfd)"
    rb"|(?P<xz>\xfd7zXZ)"
)
_FAULTS = (OSError, EOFError, pa.ArrowException, zipfile.BadZipFile)
_CODEC_FAULTS = (zlib.error, isal_zlib.error, lzma.LZMAError)


@dataclass
class Source:
    """Bytes that can be read again from the start. The exception is a PIPE.

    `name` is for messages. `path` is what to open, and `member` the file in it, if it is a zip.
    """

    name: str
    path: str
    size: int
    member: str | None = None
    archive: str | None = None  # The tar archive that `path` was unpacked from.
    partition: dict[str, str | None] = field(default_factory=dict)  # From folders like lang=en.
    companion: "Source | None" = None  # A file of the authors and places that this one refers to.
    done: float = 0.0  # The share that has been read, for a progress bar.
    unpacked: int = 0  # How many bytes the latest reading has given.

    def __post_init__(self) -> None:
        self.name = encodable(self.name)

    @property
    def files(self) -> list[str]:
        """The user's files that this comes from."""
        return [self.archive or self.path, *(self.companion.files if self.companion else ())]

    @property
    def is_local(self) -> bool:
        """Whether it is a file of its own on this machine, in which a seek costs nothing."""
        return not (self.member or is_url(self.path))

    @contextmanager
    def raw(self) -> Iterator[IO[bytes]]:
        """Open the file as stored, still compressed. Errors while it is open are given its name."""
        try:
            with ExitStack() as stack:
                if self.path == PIPE:
                    yield sys.stdin.buffer
                    return
                file = stack.enter_context(open_path(self.path, "rb"))
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(file))
                    file = stack.enter_context(archive.open(self.member))
                yield file
        except _FAULTS + _CODEC_FAULTS as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise TweetetlError(f"Cannot read {self.name}: {cause}.") from error

    def blocks(self, size: int) -> Generator[bytes, None, None]:
        """The contents, decompressed."""
        with self.raw() as raw:
            file, self.unpacked = unpacking(raw), 0
            while block := file.read(size):
                self.unpacked += len(block)
                self.done = raw.tell() / max(self.size, 1)
                yield block


def unpacking(raw: IO[bytes]) -> Any:
    """A file that gives the contents of `raw`, whether or not it is compressed."""
    codec = codec_of(raw)
    if codec == "gzip":  # Twice as fast as Arrow's, and no other core can share this work.
        return igzip.open(raw)
    if codec == "xz":
        return lzma.open(raw)
    return pa.CompressedInputStream(pa.PythonFile(raw, "r"), codec) if codec else raw


def codec_of(file: IO[bytes]) -> str | None:
    found = _CODEC.match(file.read(8))
    file.seek(0)
    return found.lastgroup if found else None


def is_url(path: str | os.PathLike[str]) -> bool:
    return "://" in os.fspath(path)


def filesystem(url: str) -> tuple[Any, str]:
    require_extra("fsspec", "cluster", f"Opening {url}")
    import fsspec

    try:
        found: tuple[Any, str] = fsspec.core.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise TweetetlError(f"Cannot open {url}: {error}.") from error
    return found


def open_path(path: str, mode: str) -> IO[bytes]:
    if is_url(path):
        system, inside = filesystem(path)
        file: IO[bytes] = system.open(inside, mode)
        return file
    return open(path, mode)  # noqa: PTH123  A Path would double the cost, for each small file.


def identity(path: str | Path) -> tuple[int, int] | None:
    """Return a file's device and inode, which all its names share. None if it is not a file."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
