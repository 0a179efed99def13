"""Outputs appear whole or not at all: each is written beside its place, and moved there last.

A pipe or a device cannot be replaced, so what is meant for it waits in a temporary file.
"""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType

from ...errors import TweetetlError
from ..sources.folders import DATASET_MARK
from ..sources.source import identity, is_url

STANDARD_OUTPUT = "/dev/stdout"  # On any system.


class Staging:
    """Gives temporary paths for outputs, and moves them into place if its `with` block succeeds.

    They are moved in the order reserved. No output may have the name of one of the `inputs`.
    """

    def __init__(self, inputs: Iterable[str] = ()) -> None:
        self._inputs = set(map(identity, inputs)) - {None}
        self._named: set[Path] = set()
        self._moves: dict[Path, Path] = {}
        self._copies: dict[Path, Path] = {}
        self._scratch: list[Path] = []
        self._made: list[Path] = []
        self._removals: list[Path] = []

    def check(self, name: str | os.PathLike[str]) -> None:
        """Refuse a name that is an input's, or another output's."""
        path = Path(name)
        parts = path.glob("*") if (path / DATASET_MARK).exists() else ()
        if not self._inputs.isdisjoint(map(identity, [path, *parts])):
            raise TweetetlError(f"{path} is an input too. Give the output another name.")
        if _resolved(path) in self._named and not path.is_char_device():
            raise TweetetlError(f"{name} is named for two outputs. Give each its own name.")
        self._named.add(_resolved(path))

    def reserve(self, name: str | os.PathLike[str], dataset: bool = False) -> Path:
        """Return a temporary path to become `name`. With `dataset`, it may replace a folder."""
        if os.fspath(name) == "-":
            raise TweetetlError("This output cannot go to -. Name a file, or /dev/stdout.")
        if is_url(name):
            raise TweetetlError(
                f"Only Parquet written with --scheduler can go to a URL, such as {name}."
            )
        self.check(path := Path(name))
        if path.is_dir() and not (dataset and (path / DATASET_MARK).exists()):
            raise TweetetlError(f"{path} is a folder. Name a file for the output.")
        special = path.exists() and not (path.is_file() or path.is_dir())
        if special or _descriptor(path) is not None:
            self._copies[written := self.scratch()] = path
            return written
        path = _resolved(path)
        # The file that is there may be private, and so must be the one that will replace it.
        self._moves[path] = self.scratch(path.parent, private=path.exists())
        return self._moves[path]

    def remove(self, path: Path) -> None:
        """Remove an earlier output, if it is there, when the new ones are moved into place."""
        self.check(path)
        self._removals.append(path)

    def scratch(self, folder: Path | None = None, private: bool = True) -> Path:
        """A free name for a file or folder that will be removed: under `folder`, if given."""
        if folder is None:
            import tempfile

            folder = Path(tempfile.gettempdir())
        if folder.is_file():
            raise TweetetlError(f"{folder} is a file. Name a folder for the output.")
        self._made += [parent for parent in (folder, *folder.parents) if not parent.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        self._scratch.append(own := folder / f".tweetetl-{os.urandom(6).hex()}.tmp")
        own.mkdir(0o700 if private else 0o777)
        return own / "output"

    def publish_only(self, name: str | os.PathLike[str]) -> None:
        """Publish this output now, and give up the others."""
        path = Path(name)
        self._moves = {to: file for to, file in self._moves.items() if to == _resolved(path)}
        self._copies = {file: to for file, to in self._copies.items() if to == path}
        self._removals = []
        self._publish()

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            for folder in self._scratch:
                shutil.rmtree(folder, ignore_errors=True)
            for folder in self._made:
                with suppress(OSError):
                    folder.rmdir()  # Only if nothing came of it.
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise TweetetlError(
                f"Cannot write the output: {error}. Nothing was changed."
            ) from error

    def _publish(self) -> None:
        for written, path in self._copies.items():  # First, as these can still fail.
            # Opening /dev/stdout afresh would empty a file that the shell is appending to.
            number = _descriptor(path)
            target = path.open("wb") if number is None else os.fdopen(os.dup(number), "wb")
            with target, written.open("rb") as file:
                shutil.copyfileobj(file, target)
        if not self._moves:
            return
        last = next(reversed(self._moves))
        with _lock_folder(last.parent):
            for path, written in self._moves.items():
                _copy_permissions(path, written)
            if len(self._moves) > 1 and last.is_file():
                last.unlink()  # A manifest must never describe another run's files.
            for path in filter(Path.exists, self._removals):
                path.rename(self.scratch(path.parent))
            for path, written in self._moves.items():
                if path.exists() and (path.is_dir() or written.is_dir()):
                    path.rename(self.scratch(path.parent))
                written.replace(path)


def _resolved(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    if any(part.is_symlink() for part in (real, *real.parents)):
        raise TweetetlError(f"{path} is a loop of links. Give the output another name.")
    return real


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    if path == Path(STANDARD_OUTPUT):
        return 1
    if path.name.isdecimal() and _resolved(path.parent) == _resolved(Path("/dev/fd")):
        return int(path.name)
    return _descriptor(path.parent / path.readlink()) if path.is_symlink() else None


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    found = old.stat()
    mode = stat.S_IMODE(found.st_mode)
    if old.is_dir() != new.is_dir():  # Whoever may read a folder must be able to enter it.
        mode = mode | (mode & 0o444) >> 2 if new.is_dir() else mode & 0o666
    if found.st_gid != new.stat().st_gid:
        try:
            shutil.chown(new, group=found.st_gid)
        except OSError:
            mode &= ~0o070  # What the old group was allowed must not pass to another.
    with suppress(PermissionError):  # Some file systems have no modes.
        new.chmod(mode)


@contextmanager
def _lock_folder(folder: Path) -> Iterator[None]:
    """Hold a lock on a folder, so that two runs do not mix their files in it.

    Where folders cannot be locked, the split id in each file still reveals a mixed pair.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            with suppress(OSError):
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
