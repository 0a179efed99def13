"""The whole job, and the promise that every way of running it gives the same rows."""

import os
import subprocess
import sys
from functools import partial
from operator import length_hint

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import TWEETETL, manifest, records, sides, small_batches

import tweetetl
from tweetetl.pool import Pool


def accounts(found):
    return [found[key] for key in ("rows_read", "rows_kept", "dropped", "settings", "split_id")]


def piped(cli, path):
    cli("split", "-o", "piped", stdin=cli("clean", stdin=cli("geocode", path).stdout).stdout)


def test_run_accounts_for_every_row(cli, export, tmp_path):
    done = cli("run", export, "--rejects", "rejects.csv")
    found = manifest(tmp_path / "data/processed")
    assert found["rows_read"] == 3000 == found["rows_kept"] + sum(found["dropped"].values())
    assert {"outside_region", "no_city", "other_language", "no_coordinates"} <= set(
        found["dropped"]
    )
    assert found["inputs"][0]["rows"] == 3000 and found["versions"]["tweetetl"]
    assert "3,000" in done.err and "no_city" in done.err and not done.out
    rejects = pd.read_csv(tmp_path / "rejects.csv", dtype={"id": str})
    assert rejects.reason.value_counts().to_dict() == found["dropped"]
    lines = export.read_text(encoding="utf-8").split("\n")
    assert all(
        lines[line - 1].startswith(id) for line, id in zip(rejects.line, rejects.id, strict=True)
    )


def test_a_pipe_files_and_frames_all_equal_run(cli, export, tmp_path):
    cli("run", export, "-o", "run")
    expected, counts = sides(tmp_path / "run"), accounts(manifest(tmp_path / "run"))
    piped(cli, export)
    assert (sides(tmp_path / "piped"), accounts(manifest(tmp_path / "piped"))) == (expected, counts)
    for kind in ("parquet", "csv", "jsonl.gz"):
        cli("geocode", export, "-o", f"placed.{kind}")
        cli("clean", f"placed.{kind}", "-o", f"clean.{kind}")
        cli("split", f"clean.{kind}", "-o", kind)
        assert sides(tmp_path / kind) == expected
    assert accounts(manifest(tmp_path / "parquet")) == counts
    frames = tweetetl.split(tweetetl.clean(tweetetl.geocode(pd.read_csv(export))))
    assert ([records(side) for side in frames], accounts(frames.manifest)) == (expected, counts)


def test_the_pipe_equals_run_on_real_tweets(cli, corpora, tmp_path):
    cli("run", corpora / "uk/uk-2021-places.csv.gz", "-o", "run")
    piped(cli, corpora / "uk/uk-2021-places.csv.gz")
    assert sides(tmp_path / "piped") == sides(tmp_path / "run")
    assert manifest(tmp_path / "run")["rows_kept"] > 10_000


@pytest.mark.parametrize("size", [5000, 70_001])
def test_batch_size_and_threads_change_no_byte(export, tmp_path, size, monkeypatch):
    options = {"max_per_user": 3, "max_per_template": 2}
    tweetetl.run([export, export], tmp_path / "a", **options)
    monkeypatch.setattr("tweetetl.formats.writers.spool._MEMORY_BYTES", 20_000)
    monkeypatch.setattr("pyarrow.cpu_count", lambda: size % 5 + 3)
    with small_batches(size):
        tweetetl.run([export, export], tmp_path / "b", **options)
    names = sorted(path.name for path in (tmp_path / "b").iterdir())
    assert names == ["manifest.json", "test.parquet", "train.parquet"]
    for name in names:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_other_libraries_see_the_right_types(export, tmp_path):
    tweetetl.run(export, tmp_path, keep=["Favs"])
    path = tmp_path / "train.parquet"
    assert pq.read_schema(path).names == [
        *("id", "user", "created_at", "text", "lang", "lat", "lon", "geo_source", "country"),
        *("city", "distance_km", "clean_text", "hashtags", "mentions", "Favs"),
    ]
    frame = pd.read_parquet(path)
    assert len(frame.id[0]) == 18 and str(frame.created_at.dt.tz) == "UTC"
    schema = pl.read_parquet(path).schema
    assert (schema["id"], schema["lat"], schema["hashtags"]) == (
        pl.String,
        pl.Float64,
        pl.List(pl.String),
    )
    types = {row[0]: row[1] for row in duckdb.sql(f"DESCRIBE FROM '{path}'").fetchall()}
    assert (types["created_at"], types["mentions"]) == ("TIMESTAMP WITH TIME ZONE", "VARCHAR[]")


def test_an_arrow_table_gives_an_arrow_table():
    table = pa.table({"Latitude": [53.8, 55.95], "Longitude": [-1.55, -3.19], "n": [1, 2]})
    placed = tweetetl.geocode(table, keep=["n"])
    assert placed.select(["city", "n"]).to_pylist() == [{"city": "Leeds", "n": 1}]


def test_counts_restart_when_a_frame_was_changed_in_between(export):
    cleaned = tweetetl.clean(tweetetl.geocode(export).head(50))
    assert cleaned.attrs["tweetetl"]["rows_read"] == 50


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *TWEETETL[1:], "run", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "click" in done.stderr and "numpy" not in done.stderr and "pyarrow" not in done.stderr


def test_run_does_not_import_pandas(export, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *TWEETETL[1:], "run", export, "-o", tmp_path],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "pyarrow" in done.stderr and "pandas.core" not in done.stderr


def test_a_terminal_gets_a_preview(export):
    import pty

    ours, theirs = pty.openpty()
    subprocess.run([*TWEETETL, "geocode", export], stdout=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode().splitlines()
    assert shown[0].split() == ["user", "lat", "lon", "city", "text"] and len(shown) == 11


def test_forked_workers_give_the_same_bytes_as_threads(cli, large, save, tmp_path):
    """The command line forks for an input this large, and the API never does."""
    inputs = [save(large.read_bytes() + b'1,"never closed\n' + b"short\n"), large]
    for number in (1, 2):
        cli(
            "run",
            *inputs[:number],
            "-o",
            "forked",
            "--rejects",
            "forked/r.csv",
            "--max-per-user",
            "9",
        )
        tweetetl.run(
            inputs[:number],
            tmp_path / "threads",
            rejects=tmp_path / "threads/r.csv",
            max_per_user=9,
        )
        for path in (tmp_path / "threads").iterdir():
            assert (tmp_path / "forked" / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("cores", [1, 3, 64])
def test_any_number_of_workers_gives_the_same_bytes(cli, large, tmp_path, monkeypatch, cores):
    """With this much input, 64 cores mean more than eight processes, and a thread for each core."""
    inputs = [large] * (1 + (40 << 20) // large.stat().st_size)
    tweetetl.run(inputs, tmp_path / "usual", max_per_user=9)
    monkeypatch.setenv("OMP_NUM_THREADS", str(cores))
    cli("run", *inputs, "-o", "processes", "--max-per-user", "9")
    monkeypatch.setattr("pyarrow.cpu_count", lambda: cores)
    assert (Pool().size, Pool(2).size) == (cores, min(cores, 2))
    tweetetl.run(inputs, tmp_path / "threads", max_per_user=9)
    for path in (tmp_path / "usual").iterdir():
        for other in ("processes", "threads"):
            assert (tmp_path / other / path.name).read_bytes() == path.read_bytes()


def test_a_pool_takes_few_tasks_ahead():
    tasks = iter([partial(int, number) for number in range(100)])
    with Pool(2) as pool:
        results = pool.ordered(tasks)
        assert next(results) == 0 and length_hint(tasks) >= 95
        assert list(results) == list(range(1, 100))


@pytest.mark.skipif(sys.platform != "linux", reason="workers are not forked")
@pytest.mark.parametrize("setting", ["processes._BUFFER_BYTES = 100", "local._LONG_JOB_BYTES = 0"])
def test_every_route_to_a_worker_gives_the_same_bytes(large, tmp_path, monkeypatch, setting):
    """Messages too large for shared memory, and a job too long for the main process to share."""
    tweetetl.run(large, tmp_path / "usual")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    code = f"from tweetetl.runners import local, processes; {setting}; import tweetetl.cli as c"
    command = [sys.executable, "-c", f"{code}; c.main()", "run", large, "-o", tmp_path / "other"]
    subprocess.run(command, check=True)
    for path in (tmp_path / "usual").iterdir():
        assert (tmp_path / "other" / path.name).read_bytes() == path.read_bytes()
