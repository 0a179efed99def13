"""The benchmarks' inputs. Each is made from the export, unless the folder has it already."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import realistic

import tweetetl
from tweetetl_gazetteer import load

CORPORA = Path(named).resolve() if (named := os.environ.get("TWEETETL_TEST_DATA")) else None
TEXT = "Tweet content"
_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


def export(folder: Path, rows: int) -> str:
    if not (path := folder / f"export-{rows}.csv").exists():
        if CORPORA:
            realistic.write_export(CORPORA, path, rows)
        else:
            tweetetl.sample(path, rows=rows)
    return path.name


def stream(folder: Path, rows: int) -> str:
    assert CORPORA
    if not (path := folder / f"stream-{rows}.jsonl").exists():
        realistic.write_stream(CORPORA, path, rows)
    return path.name


def write_cities(folder: Path) -> None:
    """The peers' gazetteer: one circle for each city, of radius 1.2 √(area / π)."""
    england, step = load("england"), 0.004
    lat, lon = (axis.ravel() for axis in np.mgrid[50:55.2:step, -5.3:1.5:step])
    areas = np.bincount(
        england.lookup(lat, lon).index + 1, (111.2 * step) ** 2 * np.cos(np.radians(lat))
    )[1:]
    table = pd.DataFrame(
        {
            "name": england.labels,
            "lat": england.lat,
            "lon": england.lon,
            "km": 1.2 * np.sqrt(areas / np.pi),
        }
    )
    table.to_csv(folder / "cities.csv", index=False, header=False)


def _non_ascii(frame: pd.DataFrame, path: Path) -> None:
    def translate(text: str) -> str:
        return " ".join(
            w if "/" in w or "@" in w else w.translate(_CYRILLIC) for w in text.split(" ")
        )

    frame.assign(**{TEXT: frame[TEXT].fillna("").map(translate)}).to_csv(path, index=False)


def _in_cities(frame: pd.DataFrame, path: Path) -> None:
    england = load("england")
    city = np.random.default_rng(0).integers(len(england), size=len(frame))
    frame.assign(Latitude=england.lat[city], Longitude=england.lon[city]).to_csv(path, index=False)


def _small_files(frame: pd.DataFrame, path: Path) -> None:
    path.mkdir()
    for start in range(0, len(frame), 170):
        frame[start : start + 170].to_csv(path / f"{start:08}.csv", index=False)


_MAKERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "non-ascii.csv": _non_ascii,
    "in-cities.csv": _in_cities,
    "untagged.csv": lambda frame, path: frame.drop(columns=frame.columns[17]).to_csv(
        path, index=False
    ),
    "packed.csv.gz": lambda frame, path: frame.to_csv(
        path, index=False, compression={"method": "gzip", "compresslevel": 6}
    ),
    "small-files": _small_files,
    "array.json": lambda frame, path: frame.to_json(path, orient="records"),
    "workbook.xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def variant(folder: Path, rows: int, kind: str) -> str:
    if not (path := folder / f"{rows}-{kind}").exists():
        _MAKERS[kind](pd.read_csv(folder / export(folder, rows), dtype=str), path)
    return path.name
