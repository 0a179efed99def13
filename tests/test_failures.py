"""Output is whole or absent, and every fault has a short message."""

import gzip
import io
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pytest
from helpers import TWEETETL, manifest, sides

import tweetetl

GOOD = "a,53.8,-1.55\n"


@pytest.fixture
def untouched(tmp_path):
    """An earlier output, which must be all that the folder holds afterwards."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out/train.parquet").write_text("earlier")
    yield tmp_path / "out"
    assert {p.name: p.read_text() for p in (tmp_path / "out").iterdir()} == {
        "train.parquet": "earlier"
    }


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "does not exist"),
        ("", [], "is empty"),
        ("text,lat,lon\n", [], "has no rows"),
        (
            "text,north,east\n" + GOOD,
            [],
            "no latitude column. Name one with --lat-col. If a cell holds both coordinates, "
            "name its column with --point-col. To infer positions, use locate. "
            "Its columns are: 'text', 'north'",
        ),
        ("text,lat,lon\n" + GOOD, ["--user-col", "who"], "no column 'who'"),
        ("text,lat,lon\nrain,48.85,2.35\n", [], "No row was kept. Dropped: 1 outside_region"),
        ("text,lat,lon\n" + GOOD + "x\ny\n", [], "2 of 3 rows are bad, the first at line 3"),
        (
            "text,lat,lon\n" + GOOD * 3 + "b,91,0\n",
            ["--strict"],
            "bad row at line 5 (bad_coordinates)",
        ),
        ("text,lat,lon\n" + GOOD, ["--region", "Englund"], "Did you mean England"),
        ("text,lat,lon\n" + GOOD, ["--gazetteer", "nowhere"], "--gazetteer takes"),
        ("text,lat,lon\n" + GOOD + "x" * (17 << 20), [], "limit of 16 MB"),
        (bytes(range(256)) * 9 + bytes(99), [], "tweets.csv"),
        (b"PK\x03\x04 and no more", [], "damaged"),
    ],
    ids=range(13),
)
def test_a_fault_is_named_and_nothing_is_written(cli, save, untouched, content, options, message):
    path = "missing.csv" if content is None else save(content)
    error = cli("run", path, "-o", untouched, *options, fails=True).err
    assert message in error and error.count("\n") == 1


def test_a_failed_run_leaves_no_folder(cli, save, tmp_path):
    cli("run", save("text,lat,lon\nrain,48.85,2.35\n"), "-o", "new/deeper", fails=True)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("kind", ["csv.gz", "csv.zst", "jsonl.bz2", "parquet", "arrow"])
def test_a_truncated_file(cli, export, tmp_path, untouched, kind):
    path = tmp_path / f"cut.{kind}"
    tweetetl.write(export, path)
    path.write_bytes(path.read_bytes()[:-3000])
    assert f"cut.{kind}" in cli("run", path, "-o", untouched, fails=True).err


@pytest.mark.parametrize(("at", "flip"), [(-6, 1), (10, 0x52), (20_000, 0x52)])
def test_a_corrupt_gzip(cli, export, save, untouched, at, flip):
    packed = bytearray(gzip.compress(export.read_bytes()))
    packed[at] ^= flip
    assert "damaged" in cli("run", save(bytes(packed)), "-o", untouched, fails=True).err


def test_a_producer_killed_between_two_batches(cli, large, untouched):
    with subprocess.Popen([*TWEETETL, "geocode", large], stdout=subprocess.PIPE) as producer:
        messages = pa.ipc.MessageReader.open_stream(producer.stdout)
        sent = b"".join(messages.read_next_message().serialize().to_pybytes() for _ in range(2))
        producer.kill()
    assert len(pa.ipc.open_stream(sent).read_all()) > 0
    assert "cut short" in cli("split", "-o", untouched, stdin=sent, fails=True).err


def test_a_failure_travels_down_the_pipe(cli, save, untouched):
    swapped = cli("geocode", save("text,lat,lon\nrain,-1.55,53.8\n"), "--keep-all", fails=True)
    cleaned = cli("clean", stdin=swapped.stdout, fails=True)
    cli("split", "-o", untouched, stdin=cleaned.stdout, fails=True)
    assert "earlier command" in cli("split", "-o", untouched, stdin=b"", fails=True).err


@pytest.mark.parametrize(
    "command",
    [["run", "-o", "out"], ["ingest", "-o", "out/train.parquet"], ["ingest", "-o", "out/a.csv"]],
)
def test_a_full_disk(export, tmp_path, untouched, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = subprocess.run(
        [*TWEETETL, *command, export],
        cwd=tmp_path,
        preexec_fn=limit,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.startswith("Error: Cannot write the output")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption(cli, export, untouched, number):
    stream = cli("geocode", export).stdout
    with subprocess.Popen(
        [*TWEETETL, "split", "-o", untouched],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(stream[:-3000])
        process.stdin.flush()
        while len(list(untouched.iterdir())) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        process.stdin.close()  # As when Ctrl-C stops the whole pipe.
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")


@pytest.mark.parametrize("options", [[], ["--to", "csv"], ["--to", "jsonl"]])
def test_a_closed_pipe_ends_quietly(large, options):
    with subprocess.Popen(
        [*TWEETETL, "ingest", large, *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_an_input_is_never_overwritten(cli, save, tmp_path):
    path = save("text,lat,lon\n" + GOOD)
    (tmp_path / "link.csv").symlink_to(path)
    for options in (["-o", "./tweets.csv"], ["-o", "link.csv"], ["-o", "a.csv", "--rejects", path]):
        assert "is an input too" in cli("geocode", path, *options, fails=True).err
    assert (
        "two outputs" in cli("geocode", path, "-o", "a.csv", "--rejects", "a.csv", fails=True).err
    )
    assert path.read_text() == "text,lat,lon\n" + GOOD


def test_racing_runs_leave_one_runs_files(export, tmp_path):
    runs = [
        subprocess.Popen([*TWEETETL, "run", export, "-o", tmp_path / "o", "--seed", str(n)])
        for n in range(4)
    ]
    assert [run.wait() for run in runs] == [0] * 4
    tweetetl.run(
        export, tmp_path / "alone", seed=manifest(tmp_path / "o")["settings"]["split"]["seed"]
    )
    assert sides(tmp_path / "o") == sides(tmp_path / "alone")


@pytest.mark.skipif(sys.platform != "linux" or pa.cpu_count() < 2, reason="workers are not forked")
def test_a_killed_worker(large, untouched):
    with subprocess.Popen(
        [*TWEETETL, "run", *[large] * 20, "-o", untouched], stderr=subprocess.PIPE
    ) as process:
        while not (workers := psutil.Process(process.pid).children()):
            time.sleep(0.005)
        workers[0].kill()
        assert process.wait() == 1 and b"worker process died" in process.stderr.read()


@contextmanager
def running_on_workers(large, output, cores):
    """A long run in a process group of its own, once it has forked all its workers."""
    with subprocess.Popen(
        [*TWEETETL, "run", *[large] * 40, "-o", output],
        stderr=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": str(cores)},
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(psutil.Process(process.pid).children()) < cores:
            assert process.poll() is None
            time.sleep(0.005)
        yield process


@pytest.mark.skipif(sys.platform != "linux", reason="workers are not forked")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_that_reaches_the_workers_too(large, untouched, number):
    with running_on_workers(large, untouched, cores=10) as process:
        os.killpg(process.pid, number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="workers are not forked")
def test_workers_end_with_a_killed_parent(large, tmp_path):
    with running_on_workers(large, tmp_path / "out", cores=3) as process:
        process.kill()
        assert process.stderr.read() == b""  # The pipe closes only when every worker has gone.


def test_no_other_input_is_overwritten_either(cli, save, export, splits):
    gazetteer = save("name,lat,lon,radius_km\nA,53,-1,900\n", "places.csv")
    train, test = splits / "train.parquet", splits / "test.parquet"
    for command in [
        ["geocode", export, "--gazetteer", gazetteer, "-o", gazetteer],
        ["train-nb", train, "--test", test, "--predictions", train],
        ["report", splits, "-o", splits / "manifest.json"],
    ]:
        assert "is an input too" in cli(*command, fails=True).err
    assert "both sides" in cli("train-nb", splits, fails=True).err


def test_a_loop_of_links(cli, save, tmp_path):
    (tmp_path / "a.csv").symlink_to("b.csv")
    (tmp_path / "b.csv").symlink_to("a.csv")
    good = save("text,lat,lon\n" + GOOD)
    for command in [
        ["ingest", "a.csv"],
        ["ingest", good, "-o", "a.csv"],
        ["run", good, "-o", "a.csv"],
        ["geocode", good, "--gazetteer", "a.csv"],
        ["geocode", good, "--region", "a.csv"],
        ["predict", "a.csv", "rain"],
    ]:
        assert "a.csv" in cli(*command, fails=True).err


@pytest.mark.parametrize(("closed", "works"), [("<&-", False), ("FILE <&- >&- 2>&-", True)])
def test_closed_standard_streams(export, tmp_path, closed, works):
    line = f"{shlex.join(TWEETETL)} ingest -o a.csv {closed.replace('FILE', str(export))}"
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / "a.csv").exists() == (done.returncode == 0) == works
    assert works or done.stderr.startswith("Error: Standard input is empty")


@pytest.mark.parametrize("blocks", [0, 1, 1000])
def test_a_limit_on_file_size_with_workers(large, tmp_path, untouched, blocks):
    line = f"ulimit -f {blocks}; {shlex.join(TWEETETL)} run {large} -o out"
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith("Error: Cannot write the output")
    assert done.stderr.count("\n") == 1


def test_standard_output_in_a_windows_code_page(cli, save, monkeypatch):
    path = save("text,city\nrain,Łódź\nrain,Łódź\nsun,東京\nsun,東京\n")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert b"\\u6771" in cli("train-nb", path, "-o", "m").stdout
    assert b"\\u0141" in cli("predict", "m", "rain").stdout
    assert "東京" in cli("ingest", path, "--to", "csv").out


@pytest.mark.parametrize("name", ["ridge", "nb", "tree", "knn", "ngrams", "boosted", "gated"])
def test_a_model_file_with_a_shortened_array(tmp_path, name):
    """Only a plain list of things, which no other array refers to, can pass for whole."""
    with zipfile.ZipFile(Path(__file__).parent / f"released/v1/{name}.model") as stored:
        members = {entry: stored.read(entry) for entry in stored.namelist()}
    accepted = set()
    for entry in filter(lambda entry: entry.endswith(".npy"), members):
        if (array := np.load(io.BytesIO(members[entry]))).ndim:
            np.save(short := io.BytesIO(), array[:-1])
            with zipfile.ZipFile(tmp_path / "m", "w") as damaged:
                for other, content in (members | {entry: short.getvalue()}).items():
                    damaged.writestr(other, content)
            try:
                tweetetl.load_model(tmp_path / "m")
                accepted.add(entry.removesuffix(".npy"))
            except tweetetl.TweetetlError as error:
                assert "is damaged" in str(error)
    assert accepted <= {"seen_authors", "seen_texts", "vocabulary", "forest.roots"}
