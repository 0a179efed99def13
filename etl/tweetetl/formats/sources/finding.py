"""Turn the names that a user gives into sources: files, folders, archives, URLs, standard input."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import IO

from ...errors import TweetetlError
from .archives import members
from .folders import data_files, partition_of, walk
from .source import ARROW_STREAM, PIPE, STDIN, Source, filesystem, identity, is_url

# How tweetetl's own CSV and JSON lines start. Whole ones always end with a newline.
_OUR_TEXT = rb'"id","user","created_at","text",|\{"id":[^,]*,"user":[^,{]*,"created_at"'
_GLANCE_BYTES = 20 << 20  # More than the longest record.


class Finder:
    """Expands the names that a user gives into a `Source` for each data file.

    Temporary copies last until `cleanup` ends. `skipped` lists the files that are not data. With
    `glance`, only the first archive is opened, and only the start of a text is copied.
    """

    def __init__(self, cleanup: ExitStack, glance: bool = False) -> None:
        self.skipped: list[str] = []
        self._cleanup, self._glance, self._copies = cleanup, glance, count()

    def find(self, names: Sequence[str]) -> list[Source]:
        """Every source under the names, in order."""
        sources = []
        for name in names or ["-"]:
            if name == "-":
                found = [self._stdin()]
            else:
                found = self._remote(name) if is_url(name) else self._local(name)
            opened = found[:1] if self._glance else found
            inside = [
                member
                for source in opened
                for member in members(source, self.skipped, self._copy, self._glance)
            ] + found[len(opened) :]
            if not inside:
                raise TweetetlError(
                    f"{name} holds no data file (CSV, JSON, Parquet, xlsx or text)."
                )
            sources += inside
        return sources

    def _stdin(self) -> Source:
        if sys.stdin.isatty():
            raise TweetetlError("No input. Name a file, or pipe one in.")
        start = sys.stdin.buffer.peek(4)[:4]  # type: ignore[union-attr]
        if not start:
            raise TweetetlError("Standard input is empty. Did an earlier command in the pipe fail?")
        if start == ARROW_STREAM:
            return Source(STDIN, PIPE, 0)
        return self._from_pipe(STDIN, sys.stdin.buffer)

    def _from_pipe(self, name: str, pipe: IO[bytes]) -> Source:
        """Return a source for a pipe, copying it to a file if its format must be read twice."""
        path = self._copy(pipe)
        with path.open("rb") as file:
            ours = re.match(_OUR_TEXT, file.read(200))
            if ours and not self._glance and file.seek(-1, os.SEEK_END) and file.read() != b"\n":
                raise TweetetlError(
                    f"{name} was cut short: the command that wrote it did not finish."
                )
        return Source(name, str(path), path.stat().st_size)

    @cached_property
    def _scratch(self) -> Path:
        import tempfile

        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tweetetl-")))

    def _copy(self, stream: IO[bytes]) -> Path:
        path = self._scratch / str(next(self._copies))
        with path.open("wb") as file:
            file.write(start := stream.read(_GLANCE_BYTES))
            if not self._glance or 0 in start[:4096]:  # Binary formats may keep an index last.
                shutil.copyfileobj(stream, file, 1 << 20)
        return path

    def _local(self, name: str) -> list[Source]:
        path = Path(name)
        if not path.exists():
            fault = "is a link that leads to no file" if path.is_symlink() else "does not exist"
            raise TweetetlError(f"{name} {fault}.")
        if path.is_file():
            return [Source(str(path), str(path.absolute()), path.stat().st_size)]
        if not path.is_dir():
            with path.open("rb") as pipe:
                return [self._from_pipe(name, pipe)]
        firsts: dict[object, Source] = {}  # Links may give a file several names.
        root = path.absolute()
        for file in data_files(name, walk(path), self.skipped):
            shown, whole = str(path / file), root / file
            if key := identity(whole):
                size, partition = whole.stat().st_size, partition_of(file)
                firsts.setdefault(key, Source(shown, str(whole), size, partition=partition))
            else:
                self.skipped.append(shown)  # A broken link.
        return list(firsts.values())

    def _remote(self, url: str) -> list[Source]:
        system, root = filesystem(url)
        if not system.exists(root):
            raise TweetetlError(f"{url} does not exist.")
        if not system.isdir(root):
            return [Source(url, url, system.size(root))]
        sizes = {
            path.removeprefix(root).lstrip("/"): info["size"]
            for path, info in system.find(root, detail=True).items()
        }
        urls = {f"{url.rstrip('/')}/{f}": f for f in data_files(url, list(sizes), self.skipped)}
        return [Source(at, at, sizes[f], partition=partition_of(f)) for at, f in urls.items()]
