"""Outputs appear whole or not at all: each is written beside its place, and moved there last."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType

from ..errors import TweetetlError
from .sources import DATASET_MARK, is_url


class Staging:
    """Moves the files into place, in the order reserved, if the block ends without an error."""

    def __init__(self, inputs: Iterable[str] = ()) -> None:
        self._inputs: set[object] = set()
        self.protect(inputs)
        self._named: set[Path] = set()
        self._moves: dict[Path, Path] = {}
        self._scratch: list[Path] = []
        self._made: list[Path] = []

    def protect(self, inputs: Iterable[str]) -> None:
        self._inputs |= {_identity(Path(path)) for path in inputs} - {None}

    def check(self, name: str | os.PathLike[str]) -> None:
        """Refuse a name that is an input's, or another output's."""
        path = Path(name)
        parts = path.glob("*") if (path / DATASET_MARK).exists() else ()
        if not self._inputs.isdisjoint(map(_identity, [path, *parts])):
            raise TweetetlError(f"{path} is an input too. Give the output another name.")
        if path.resolve() in self._named and not path.is_char_device():
            raise TweetetlError(f"{name} is named for two outputs. Give each its own name.")
        self._named.add(path.resolve())

    def reserve(self, name: str | os.PathLike[str], dataset: bool = False) -> Path:
        """Where to write what will become `name`. With `dataset`, it may replace a folder."""
        if is_url(name):
            raise TweetetlError(
                f"Only Parquet written with --scheduler can go to a URL, such as {name}."
            )
        self.check(path := Path(name))
        if path.is_dir() and not (dataset and (path / DATASET_MARK).exists()):
            raise TweetetlError(f"{path} is a folder. Name a file for the output.")
        if path.exists() and not (path.is_file() or path.is_dir()):
            return path  # A device or a named pipe.
        path = path.resolve()
        self._moves[path] = self.scratch(path.parent)
        return self._moves[path]

    def scratch(self, folder: Path) -> Path:
        """A free name in the folder, for a file or folder that will be removed."""
        if folder.is_file():
            raise TweetetlError(f"{folder} is a file. Name a folder for the output.")
        self._made += [parent for parent in (folder, *folder.parents) if not parent.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        self._scratch.append(folder / f".tweetetl-{os.urandom(6).hex()}.tmp")
        return self._scratch[-1]

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        try:
            if error is None and self._moves:
                self._publish()
        finally:
            for path in self._scratch:
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                path.unlink(missing_ok=True)
            for folder in self._made:
                with suppress(OSError):
                    folder.rmdir()  # Only if nothing came of it.
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise TweetetlError(
                f"Cannot write the output: {error}. Nothing was changed."
            ) from error

    def _publish(self) -> None:
        last = next(reversed(self._moves))
        with _alone_in(last.parent):
            if len(self._moves) > 1 and last.is_file():
                last.unlink()  # A manifest must never describe another run's files.
            for path, written in self._moves.items():
                if path.exists() and (path.is_dir() or written.is_dir()):
                    path.rename(self.scratch(path.parent))
                written.replace(path)


def _identity(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_dev, path.stat().st_ino) if path.is_file() else None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Where folders cannot be locked, the split id in each file still reveals a mixed pair."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            with suppress(OSError):
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
