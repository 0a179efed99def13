"""Fixtures that every test file may use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import tweetetl

# Tests run in parallel, and the idle threads of NumPy and PyTorch would spin on the others' cores.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real public corpora, which are not part of the project."""
    folder = os.environ.get("TWEETETL_TEST_DATA")
    if not folder:
        pytest.skip("TWEETETL_TEST_DATA does not name the folder of real corpora")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path):
    """Run `tweetetl ARGS...` in tmp_path. Unless `fails`, it must succeed; never a traceback."""

    def run(*args, stdin=b"", fails=False):
        command = [sys.executable, "-m", "tweetetl", *map(str, args)]
        done = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True)
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
        assert "Traceback" not in done.err, done.err
        assert (done.returncode != 0) == fails, done.err
        return done

    return run


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """An invented export of 3,000 rows."""
    path = tmp_path_factory.mktemp("export") / "export.csv"
    tweetetl.sample(path, rows=3000, seed=1)
    return path


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """An invented export of several blocks."""
    path = tmp_path_factory.mktemp("large") / "large.csv"
    tweetetl.sample(path, rows=50_000)
    return path


@pytest.fixture(scope="session")
def splits(tmp_path_factory, export):
    """The folder that `run` writes for the invented export."""
    folder = tmp_path_factory.mktemp("splits")
    tweetetl.run(export, folder)
    return folder


@pytest.fixture(scope="session")
def areas(tmp_path_factory):
    """Invented areas of England, as GeoJSON."""
    folder = tmp_path_factory.mktemp("areas")
    tweetetl.sample(folder / "unused.csv", rows=1, areas=folder / "areas.geojson")
    return folder / "areas.geojson"


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file in tmp_path, exactly as given."""

    def write(content, name="tweets.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
