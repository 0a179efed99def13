"""Time the gazetteer's lookups beside SciPy's cKDTree and reverse_geocoder, in one run.

    python benchmarks/lookup.py [--points 2000000]

With TWEETETL_TEST_DATA set, it also scores the gazetteers and borders on the census points.
"""

import argparse
import csv
import gzip
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from tweetetl_gazetteer import Gazetteer, countries, load
from tweetetl_gazetteer.arrays import Floats
from tweetetl_gazetteer.sphere import to_vectors

REPEATS = 5
IN_CITIES = 1 / 3
COLD_POINTS = 170_000
COLD_START = """
import time, numpy as np
lat, lon = np.frombuffer(open(0, "rb").read()).reshape(2, -1)
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
COLD_ENGLAND = """
from tweetetl_gazetteer import countries, load, load_region
england, region = load("england"), load_region("england")
for i in range(0, len(lat), 15_000):
    y, x = lat[i : i + 15_000], lon[i : i + 15_000]
    region.contains(y, x, countries().locate(y, x)), england.lookup(y, x)
"""
COLD_WORLD = "from tweetetl_gazetteer import load; load('world').lookup(53.8, -1.55)"
COLD_PEER = "import reverse_geocoder as rg; rg.search([(53.8, -1.55)], mode=1, verbose=False)"


def scatter(gazetteer: Gazetteer, count: int, spread: float) -> tuple[Floats, Floats]:
    """Shuffled points: a third inside circles, by their area, and the rest in the country round."""
    random, circles = np.random.default_rng(0), gazetteer.circles
    area = circles.radius_km**2
    circle = random.choice(len(area), count, p=area / area.sum())
    inside = circles.size_degrees[circle] * np.sqrt(random.random(count))
    away = np.where(random.random(count) < IN_CITIES, inside, random.random(count) * spread)
    turn = random.random(count) * 2 * np.pi
    lat = np.clip(circles.lat[circle] + away * np.cos(turn), -89, 89)
    lon = circles.lon[circle] + away * np.sin(turn) / np.cos(np.radians(lat))
    return lat, (lon + 180) % 360 - 180


def race(title: str, count: int, runners: dict[str, Callable[[], object]]) -> None:
    """Print each runner's best speed over several rounds. They take turns, to share any noise."""
    best = dict.fromkeys(runners, np.inf)
    for _ in range(REPEATS):
        for name, run in runners.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    ours = next(iter(best.values()))
    print(f"\n{title:<52}{'million/s':>10}{'time/ours':>11}")
    for name, seconds in best.items():
        print(f"  {name:<50}{count / seconds / 1e6:>10.1f}{seconds / ours:>11.1f}")


def tree_lookup(lat: Floats, lon: Floats, y: Floats, x: Floats) -> Callable[[], object]:
    """A function that finds the nearest of (lat, lon) to each of (y, x) with a cKDTree."""
    tree = cKDTree(to_vectors(lat, lon).T)
    return lambda: tree.query(to_vectors(y, x).T, workers=2)


def race_england(title: str, lat: Floats, lon: Floats) -> None:
    england = load("england")
    flat_tree = cKDTree(np.column_stack([england.lat, england.lon]))
    flat_points = np.column_stack([lat, lon])
    runners: dict[str, Callable[[], object]] = {
        "ours, 1 thread": lambda: england.lookup(lat, lon),
        "cKDTree on city centres, 2 workers": tree_lookup(england.lat, england.lon, lat, lon),
        "the same on raw degrees, query only": lambda: flat_tree.query(flat_points, workers=2),
        "ours, countries().locate": lambda: countries().locate(lat, lon),
    }
    race(f"england, {title}", len(lat), runners)


def race_world(count: int, with_peer: bool) -> None:
    world = load("world")
    lat, lon = scatter(world, count, 0.5)
    runners: dict[str, Callable[[], object]] = {
        "ours, 1 thread": lambda: world.lookup(lat, lon),
        "cKDTree on place centres, 2 workers": tree_lookup(world.lat, world.lon, lat, lon),
    }
    if with_peer:
        from reverse_geocoder import RGeocoder  # type: ignore[import-untyped]

        # The class is a singleton, so the second mode needs the class behind the decorator.
        single = RGeocoder(mode=1, verbose=False)
        parallel = type(single)(mode=2, verbose=False)
        pairs = np.column_stack([lat, lon])
        runners["reverse_geocoder, 1 process"] = lambda: single.query(pairs)
        runners["reverse_geocoder, all cores"] = lambda: parallel.query(pairs)
    race("world, generated points", count, runners)


def cold_starts(with_peer: bool) -> None:
    points = np.array(scatter(load("england"), COLD_POINTS, 1.0)).tobytes()
    jobs = {f"england and borders, {COLD_POINTS:,} points": COLD_ENGLAND, "world": COLD_WORLD}
    jobs |= {"reverse_geocoder": COLD_PEER} if with_peer else {}
    print(f"\n{'Import, load and first lookups, in a new process':<52}{'ms':>10}")
    for name, code in jobs.items():
        command = [sys.executable, "-c", COLD_START.format(code)]
        seconds = min(float(subprocess.check_output(command, input=points)) for _ in range(REPEATS))
        print(f"  {name:<50}{seconds * 1000:>10.0f}")


def read_points(path: Path) -> dict[str, np.ndarray]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        columns = {name: np.array(values) for name, *values in zip(*csv.reader(file), strict=True)}
    return columns | {name: columns[name].astype(float) for name in ("lat", "lon")}


def accuracy(census: dict[str, np.ndarray], north: dict[str, np.ndarray]) -> None:
    either = np.where(census["true_town"] != "", census["true_town"], census["true_city"])
    print(f"\n{'Census points':<18}{'precision':>10}{'recall':>8}  lowest recall")
    for name, truth in (("england", census["true_city"]), ("england-towns", either)):
        gazetteer = load(name)
        index = gazetteer.lookup(census["lat"], census["lon"]).index
        right = (np.array([*gazetteer.labels, ""])[index] == truth) & (index >= 0)
        lowest, place = min((right[truth == label].mean(), label) for label in gazetteer.labels)
        precision, recall = right[index >= 0].mean(), right[truth != ""].mean()
        print(f"  {name:<16}{precision:>10.4f}{recall:>8.4f}  {lowest:.4f} {place}")
    lat, lon, truth = (np.r_[census[key], north[key]] for key in ("lat", "lon", "true_country"))
    wrong = np.array([*countries().names, ""])[countries().locate(lat, lon)] != truth
    print(f"  borders: {1 - wrong.mean():.3%} agree, {wrong.sum()} of {len(wrong):,} do not")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time and score the gazetteer's lookups.")
    parser.add_argument("--points", type=int, default=2_000_000)
    count = parser.parse_args().points
    with_peer = importlib.util.find_spec("reverse_geocoder") is not None
    if not with_peer:
        print("reverse_geocoder is left out: pip install reverse_geocoder")
    race_england("generated points", *scatter(load("england"), count, 1.0))
    race_world(count, with_peer)
    cold_starts(with_peer)
    if folder := os.environ.get("TWEETETL_TEST_DATA"):
        census = read_points(Path(folder, "geo/census-points.csv.gz"))
        rows = np.random.default_rng(0).integers(len(census["lat"]), size=count)
        race_england("census points, resampled", census["lat"][rows], census["lon"][rows])
        accuracy(census, read_points(Path(folder, "geo/census-points-scotland-ni.csv.gz")))


if __name__ == "__main__":
    main()
