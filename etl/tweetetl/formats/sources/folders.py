"""Which of the files in a folder or an archive are data."""

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ...errors import TweetetlError

DATASET_MARK = "_manifest.json"
# Beside a split made with --like: what it knew, for the sake of authors who were absent from it.
EARLIER_SIDES = "_earlier_sides.parquet"
_DATA = re.compile(
    r"\.(csv|tsv|tab|txt|(geo|nd)?jsonl?|(geo)?parquet|arrow|feather|xlsx?|ods|gz|bz2|zst|xz|zip"
    r"|tar|tgz)$|(^|/)(tweets?(-part\d+)?\.js|part-[\w-]+)$",
    re.I,
)
_PART = re.compile(r"tweetetl-\d{6}-of-(\d{6})\.parquet$")
# Hidden files, notes, and what Spark and Delta Lake keep beside their data.
_NOT_DATA = re.compile(
    r"\.[^.]|~\$|__macosx$|_?manifest\.json$|(readme|licen[cs]e|notice)(\.txt|\.md)?$"
    r"|_(success|temporary|delta_log|(spark_|common_)?metadata|(started|committed)_\d+)$"
    rf"|{EARLIER_SIDES}$",
    re.I,
)


def walk(root: Path) -> list[str]:
    """The files under a folder, relative to it. Links are followed, but into each folder once."""

    def refuse(error: OSError) -> None:
        raise TweetetlError(f"Cannot read {error.filename}: {error.strerror}.") from error

    found, seen = [], set(root.resolve().parents)
    for folder, inner, files in os.walk(root, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(name for name in inner if not _NOT_DATA.match(name))
        inside = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        found += [inside + file for file in files]
    return found


def _check_dataset(files: list[str], name: str) -> None:
    totals = [int(part[1]) for file in files if (part := _PART.search(file))]
    if set(totals) != {len(totals)} or not any(file.endswith(DATASET_MARK) for file in files):
        raise TweetetlError(f"{name} is not complete: a part or its {DATASET_MARK} is missing.")


def data_files(name: str, files: list[str], skipped: list[str]) -> list[str]:
    """Those of a folder's files to read, in order. Adds those of unknown kinds to `skipped`."""
    for folder in {PurePosixPath(file).parent for file in files if _PART.search(file)}:
        if not any(map(_NOT_DATA.match, folder.parts)):
            _check_dataset([file for file in files if PurePosixPath(file).parent == folder], name)
    visible = [f for f in sorted(files) if not any(map(_NOT_DATA.match, f.split("/")))]
    skipped += [file for file in visible if not _DATA.search(file)]
    return [file for file in visible if _DATA.search(file)]


def partition_of(file: str) -> dict[str, str | None]:
    """The keys of Hive partitions in a relative path: lang=en/a.csv gives {"lang": "en"}."""
    pairs = (unquote(part).split("=", 1) for part in file.split("/")[:-1] if "=" in part)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
