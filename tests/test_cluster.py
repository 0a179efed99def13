"""A real scheduler and two worker processes, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest
from distributed import Client
from helpers import manifest, records, sides

import tweetetl

DASK = [sys.executable, "-m", "dask"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        while not (folder / "s.json").exists() or "}" not in (folder / "s.json").read_text():
            assert self.processes[0].poll() is None
            time.sleep(0.05)
        self.address = json.loads((folder / "s.json").read_text())["address"]

    def start(self, role, *options):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "s.json"]
        self.processes.append(
            subprocess.Popen(
                [*DASK, role, *common, *options], cwd=self.folder, stderr=subprocess.DEVNULL
            )
        )

    def add_worker(self, *options):
        self.start(
            "worker",
            "--no-nanny",
            "--nthreads",
            "1",
            "--dashboard-address",
            "127.0.0.1:0",
            *options,
        )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("dask"))
    try:
        running.add_worker()
        running.add_worker()
        with Client(running.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield running
    finally:
        for process in running.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def archive(tmp_path_factory, export):
    """Ten compressed files that overlap, with repeated texts and a crowded point."""
    folder = tmp_path_factory.mktemp("archive")
    frame = pd.read_csv(export, dtype=str)
    frame.loc[::17, "Tweet content"] = frame["Tweet content"][:177].to_numpy()
    frame.loc[::9, ["Latitude", "Longitude"]] = "53.8", "-1.55"
    for number in range(10):
        frame[number * 300 : number * 300 + 320].to_csv(folder / f"{number}.csv.gz", index=False)
    return folder


@pytest.mark.parametrize(
    "options",
    [{}, {"keep_duplicates": True, "max_per_user": 4}, {"by": "time", "max_per_template": 1}],
)
def test_rows_counts_and_rejects_equal_the_local_runs(cluster, archive, tmp_path, options):
    for name, scheduler in (("here", None), ("there", cluster.address)):
        rejects = tmp_path / f"{name}.csv"
        tweetetl.run(archive, tmp_path / name, scheduler=scheduler, rejects=rejects, **options)
    assert len(list((tmp_path / "there/train.parquet").glob("*.parquet"))) > 2
    assert sides(tmp_path / "there") == sides(tmp_path / "here")
    assert manifest(tmp_path / "there") == manifest(tmp_path / "here")
    assert manifest(tmp_path / "there")["shared_points"]
    assert (tmp_path / "there.csv").read_text() == (tmp_path / "here.csv").read_text()


def test_languages_and_crowds_are_judged_on_all_the_files(cluster, archive, tmp_path):
    options = {"lang_col": "none", "points_only": True}
    here = tweetetl.run(archive, **options)
    there = tweetetl.run(archive, tmp_path, scheduler=cluster.address, **options)
    assert there.manifest == here.manifest and records(there.test) == records(here.test)
    assert min(here.manifest["dropped"][why] for why in ("not_a_point", "other_language")) > 50


def test_another_version_is_refused(cluster, archive, tmp_path, monkeypatch):
    monkeypatch.setattr("tweetetl.runners.cluster.__version__", "9.9")
    with pytest.raises(tweetetl.TweetetlError, match=r"has tweetetl 0\..*Install version 9\.9"):
        tweetetl.run(archive, tmp_path / "out", scheduler=cluster.address)


def test_a_dataset_feeds_the_next_command_with_its_counts(cli, cluster, archive, tmp_path):
    cli(
        "geocode",
        archive.as_uri(),
        "-o",
        (tmp_path / "placed").as_uri(),
        "--scheduler",
        cluster.address,
    )
    for _ in range(2):  # The second replaces the first.
        cli("clean", "placed", "-o", "clean.parquet", "--scheduler", cluster.address)
    cli("split", "clean.parquet", "-o", "there")
    expected = tweetetl.run(archive)
    assert sides(tmp_path / "there") == [records(side) for side in expected]
    assert manifest(tmp_path / "there")["dropped"] == expected.manifest["dropped"]
    next((tmp_path / "placed").glob("*.parquet")).unlink()
    assert "not complete" in cli("clean", "placed", fails=True).err


def test_predict(cli, cluster, archive, splits, tmp_path):
    tweetetl.train_nb(splits / "train.parquet").save(tmp_path / "m")
    cli("predict", "m", "-i", archive, "-o", "placed", "--scheduler", cluster.address)
    expected = tweetetl.predict(tmp_path / "m", archive)
    assert records(tweetetl.ingest(tmp_path / "placed")) == records(expected)


DIES = """
import os, signal
from tweetetl.formats.writers import files
def finish(self, provenance):
    self._file.write(b"half a file")
    self._file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
files.ParquetWriter.finish = finish
"""


def test_a_worker_killed_midway_loses_and_repeats_no_row(cluster, archive, tmp_path):
    (tmp_path / "dies.py").write_text(DIES)
    cluster.add_worker("--preload", str(tmp_path / "dies.py"))
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(3, timeout=90)
    tweetetl.run(archive, tmp_path / "there", scheduler=cluster.address)
    assert cluster.processes[-1].wait(10) == -9
    expected = tweetetl.run(archive)
    assert sides(tmp_path / "there") == [records(side) for side in expected]
    assert manifest(tmp_path / "there") == expected.manifest


def test_a_corrupt_file_is_named(cli, cluster, archive, export, tmp_path):
    cut = tmp_path / "cut.csv.gz"
    tweetetl.write(export, cut)
    os.truncate(cut, cut.stat().st_size - 500)
    error = cli("run", archive, cut, "-o", "out", "--scheduler", cluster.address, fails=True).err
    assert "cut.csv.gz" in error and not (tmp_path / "out").exists()


def test_an_unreachable_scheduler_is_named(archive, tmp_path, monkeypatch):
    monkeypatch.setattr("tweetetl.runners.cluster.CONNECT_TIMEOUT_S", 1)
    with socket.socket() as ours:  # Bound, so nothing else is there, but not listening.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(tweetetl.TweetetlError, match=f"Cannot reach .* at {address}"):
            tweetetl.run(archive, tmp_path / "out", scheduler=address)


def test_a_local_cluster(cli, archive, tmp_path):
    done = cli("run", archive, "-o", "there", "--scheduler", "local")
    assert sides(tmp_path / "there") == [records(side) for side in tweetetl.run(archive)]
    assert done.err.count("Warning") == 1


def test_areas_counts_like_and_share_are_the_same(cluster, archive, areas, splits, tmp_path):
    results = []
    for name, scheduler in (("here", None), ("there", cluster.address)):
        out, release = tmp_path / name, tmp_path / f"{name}-release"
        found = tweetetl.run(archive, out, areas=areas, like=splits, scheduler=scheduler)
        counted = tweetetl.count(out, by="area", per="day", term="supper", scheduler=scheduler)
        tweetetl.share(out, release, scheduler=scheduler)
        again = tweetetl.run(archive, areas=areas, like=out)
        files = {path.name: path.read_text() for path in release.iterdir()}
        results.append((records(found.test), records(counted), files, records(again.test)))
    assert results[0] == results[1] and all(results[0])
