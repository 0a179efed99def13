"""Time `geocode --areas` beside geopandas, and `count` beside Polars.

    python benchmarks/areas.py [--folder DIR] [--repeats N]

It needs the corpora that TWEETETL_TEST_DATA names. Exports are found or made as in speed.py.
"""

import argparse
import gzip
import os
import tempfile
from pathlib import Path

import geopandas as gpd
import inputs
import numpy as np
import pandas as pd
import shapely
from speed import OURS, call, peer
from timing import compare

import tweetetl

POINTS, SMALL_AREAS = 1_600_000, 35_000


def write_inputs(folder: Path, corpora: Path) -> None:
    """Points near census centroids, the local authorities, and small areas that tile those."""
    census = pd.read_csv(corpora / "geo/census-points.csv.gz")[["lat", "lon"]]
    random = np.random.default_rng(0)
    near = census.sample(POINTS, replace=True, random_state=0, ignore_index=True)
    points = near + random.normal(0, 0.003, near.shape)
    points.to_parquet(folder / "points.parquet")
    users = "user" + pd.Series(random.integers(POINTS // 4, size=POINTS)).astype(str)
    points.assign(user=users).to_parquet(folder / "authors.parquet")

    packed = (corpora / "geo/local-authorities-2021.topojson.gz").read_bytes()
    authorities = gpd.read_file(gzip.decompress(packed)).set_crs(4326)
    authorities.to_file(folder / "authorities.geojson")

    land = shapely.union_all(authorities.make_valid().array)
    seeds = census.drop_duplicates().sample(SMALL_AREAS, random_state=0)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds[["lon", "lat"]])))
    shapely.prepare(land)
    coastal = ~shapely.contains(land, cells)
    cells[coastal] = shapely.intersection(cells[coastal], land)
    cells = shapely.segmentize(cells, np.sqrt(shapely.area(cells)) / 8 + 1e-6)  # 39 vertices each.
    codes = [f"E{number:08}" for number in range(len(cells))]
    small = gpd.GeoDataFrame({"AREACD": codes, "AREANM": codes}, geometry=cells, crs=4326)
    small.to_file(folder / "small.geojson")


def time_areas(folder: Path, points: str, areas: str, repeats: int) -> None:
    commands = {
        "tweetetl geocode": f"{OURS} geocode {points} --areas {areas} -o a.parquet",
        "geopandas": peer("geopandas_areas.py", points, areas, "b.parquet"),
        "the function": call(f"t.geocode(d, areas='{areas}')", f"d = pd.read_parquet('{points}')"),
    }
    compare(f"{points} in {areas}", commands, folder, repeats)
    ours = tweetetl.geocode(folder / points, areas=folder / areas, keep_all=True)
    theirs = pd.read_parquet(folder / "b.parquet")
    print(f"  Answers that differ: {(ours.area_code.fillna('') != theirs.AREACD.fillna('')).sum()}")


def time_counts(folder: Path, rows: int, repeats: int) -> None:
    export, areas = folder / inputs.export(folder, rows), folder / "authorities.geojson"
    tweetetl.geocode(export, areas=areas, output=folder / "placed.parquet")
    tweetetl.run(export, folder / "split", areas=areas)
    count, placed = (
        f"{OURS} count placed.parquet --by area",
        "d = pd.read_parquet('placed.parquet')",
    )
    commands = {
        "count --per day --term": f"{count} --per day --term rain -o a.csv",
        "Polars": peer("polars_count.py", "placed.parquet", "rain", "b.csv"),
        "the function": call("t.count(d, by='area', per='day', term='rain')", placed),
        "count": f"{count} -o a.csv",
        "count --map": f"{count} -o a.csv --map a.png",
        "share": f"{OURS} share split -o release",
        "run --areas": f"{OURS} run {export.name} --areas {areas.name} -o out",
        "run --areas --like": f"{OURS} run {export.name} --areas {areas.name} -o out --like split",
    }
    compare(f"From an export of {rows:,} rows", commands, folder, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time areas and counts.")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.folder or Path(scratch)).mkdir(parents=True, exist_ok=True)
        write_inputs(folder, Path(os.environ["TWEETETL_TEST_DATA"]))
        time_areas(folder, "points.parquet", "authorities.geojson", options.repeats)
        time_areas(folder, "authors.parquet", "authorities.geojson", options.repeats)
        time_areas(folder, "points.parquet", "small.geojson", options.repeats)
        for rows in (1000, 170_000, 1_700_000):
            time_counts(folder, rows, options.repeats)


if __name__ == "__main__":
    main()
