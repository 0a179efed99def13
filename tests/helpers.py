"""Small conveniences for reading results."""

import json
import sys
from contextlib import contextmanager
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import HealthCheck, settings

TWEETETL = [sys.executable, "-m", "tweetetl"]
LEEDS, BRISTOL = (53.8, -1.55), (51.455, -2.59)
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def counts(frame):
    return frame.attrs["tweetetl"]


def values(frame, column):
    """A column as Python values, with None for null."""
    return pa.array(frame[column], from_pandas=True).to_pylist()


def records(frame):
    return pa.Table.from_pandas(frame, preserve_index=False).to_pylist()


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def sides(folder):
    return [pq.read_table(folder / f"{side}.parquet").to_pylist() for side in ("train", "test")]


def json_lines(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


@contextmanager
def small_batches(size):
    with (
        mock.patch("tweetetl.formats.sources.blocks.BLOCK_BYTES", size),
        mock.patch("tweetetl.formats.readers.columnar.BATCH_ROWS", size // 200 + 1),
        mock.patch("tweetetl.runners.local.SMALL_BYTES", size),
    ):
        yield


def boxes(**areas):
    """GeoJSON with a rectangle for each code, given as (south, west, north, east)."""

    def feature(code, south, west, north, east):
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        return {
            "type": "Feature",
            "properties": {"code": code, "name": code.title()},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }

    features = [feature(code, *sides) for code, sides in areas.items()]
    return {"type": "FeatureCollection", "features": features}
