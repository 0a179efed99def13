"""Time every command and function beside its peers.

    python benchmarks/speed.py [--folder DIR] [--rows N ...] [--only SUITE ...] [--repeats N]

Inputs are generated in the folder, unless it has them already: put your own export there as
export-ROWS.csv. They are made from the corpora that TWEETETL_TEST_DATA names, or else invented.
JSON lines and the "models" and "training" suites need the corpora. fastText is timed only if
FASTTEXT_PYTHON names a Python that has it.
"""

import argparse
import os
import shlex
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import inputs
import pandas as pd
import realistic
from timing import compare

import tweetetl

Cases = Iterator[tuple[str, dict[str, str]]]
PYTHON = shlex.quote(sys.executable)
OURS = f"{PYTHON} -m tweetetl"
TYPICAL = 170_000


def peer(name: str, *arguments: object, python: str = PYTHON) -> str:
    return (
        f"{python} "
        f"{shlex.join(map(str, [Path(__file__).resolve().parent / 'peers' / name, *arguments]))}"
    )


def call(statement: str, setup: str = "pass") -> str:
    """Times just the statement, after its first use has imported what it needs."""
    code = (
        f"import time, pandas as pd, tweetetl as t; {setup}; {statement}; s = "
        f"time.perf_counter(); {statement}; print('seconds', time.perf_counter() - s)"
    )
    return f"{PYTHON} -W ignore -c {shlex.quote(code)}"


def job(folder: Path, rows: int) -> Cases:
    file = inputs.export(folder, rows)
    whole = f"import tweetetl; train, test = tweetetl.run('{file}')"
    yield (
        "The whole job",
        {
            "tweetetl run": f"{OURS} run {file} -o out",
            "Polars": peer("polars_lazy.py", file, "peer"),
            "DuckDB": peer("duckdb_sql.py", file, "peer"),
            "pandas": peer("pandas_stack.py", file, "peer"),
            "pyarrow reading and writing": peer("floor.py", file, "peer"),
            "three-command pipe": f"{OURS} geocode {file} | {OURS} clean | {OURS} split -o out",
            "API, whole process": f"{PYTHON} -c {shlex.quote(whole)}",
            "API, on a DataFrame": call(
                "a, b = t.split(t.clean(t.geocode(d)))", f"d = pd.read_csv('{file}')"
            ),
        },
    )


def commands(folder: Path, rows: int) -> Cases:
    file = inputs.export(folder, rows)
    tweetetl.run(folder / file, folder / "split")
    train, test = "split/train.parquet", "split/test.parquet"
    lines = {
        name: f"{name} {file} -o a.parquet" for name in ("ingest", "filter", "geocode", "clean")
    }
    lines |= {
        "split": f"split {train} -o out",
        "train": f"train {train} -o city.model",
        "train-nb": f"train-nb {train} -o nb.model",
        "evaluate": f"evaluate nb.model {test}",
        "predict": f"predict nb.model -i {test} -o a.parquet",
        "words": f"words {train}",
        "report": "report split --model nb.model",
    }
    yield "Commands", {name: f"{OURS} {line}" for name, line in lines.items()}
    raw, split = (
        f"d = pd.read_csv('{file}')",
        f"d = pd.read_parquet('{train}'); m = t.load_model('nb.model'); e = "
        f"pd.read_parquet('{test}')",
    )
    calls = {name: call(f"t.{name}(d)", raw) for name in ("ingest", "filter", "geocode", "clean")}
    calls |= {name: call(f"t.{name}(d)", split) for name in ("split", "train", "train_nb", "words")}
    yield (
        "Functions",
        calls | {name: call(f"t.{name}(m, e)", split) for name in ("evaluate", "predict")},
    )


def unusual(folder: Path, rows: int) -> Cases:
    for kind in ("non-ascii.csv", "in-cities.csv", "small-files", "packed.csv.gz", "untagged.csv"):
        file = inputs.variant(folder, rows, kind)
        cases = {
            "tweetetl run": f"{OURS} run {file} -o out" + " --lang any" * (kind == "non-ascii.csv")
        }
        if kind == "untagged.csv":  # No peer detects languages.
            cases["the same with tags"] = f"{OURS} run {inputs.export(folder, rows)} -o out"
        else:
            cases["Polars"] = peer(
                "polars_lazy.py", file + "/*.csv" * (kind == "small-files"), "peer"
            )
        yield kind, cases


def formats(folder: Path, rows: int) -> Cases:
    if inputs.CORPORA:
        file = inputs.stream(folder, rows)
        yield (
            "API v1.1 lines",
            {
                "tweetetl ingest": f"{OURS} ingest {file} -o a.parquet",
                "Polars": peer("polars_json.py", file, "b.parquet"),
            },
        )
    file = inputs.variant(folder, rows, "array.json")
    yield "JSON array", {"tweetetl ingest": f"{OURS} ingest {file} -o a.parquet"}
    if rows <= TYPICAL:
        file = inputs.variant(folder, rows, "workbook.xlsx")
        theirs = shlex.quote(f"import pandas; pandas.read_excel('{file}')")
        yield (
            "Workbook",
            {
                "tweetetl ingest": f"{OURS} ingest {file} -o a.parquet",
                "pandas.read_excel": f"{PYTHON} -c {theirs}",
            },
        )


def cluster(folder: Path, rows: int) -> Cases:
    run = f"{OURS} run {inputs.variant(folder, rows, 'small-files')} -o out"
    yield "Dask", {"tweetetl run": run, "--scheduler local": f"{run} --scheduler local"}


def models(folder: Path, corpora: Path) -> Cases:
    for name, file in (("a", "tweets.train.txt"), ("b", "tweets.test1.txt")):
        tweetetl.write(corpora / "us12" / file, folder / f"{name}.parquet")
    for command, theirs in (("train", "sklearn_svm.py"), ("train-nb", "sklearn_nb.py")):
        yield (
            f"{command} on us12",
            {
                "tweetetl": f"{OURS} {command} a.parquet --test b.parquet -o {command}.model",
                "scikit-learn": peer(theirs, "a.parquet", "b.parquet"),
            },
        )
    yield (
        "One text",
        {
            "tweetetl predict": f"{OURS} predict train.model 'off to the lake'",
            "import sklearn": f"{PYTHON} -c 'import sklearn'",
        },
    )
    train, test = (
        shlex.quote(str(corpora / f"usa-2016/{side}.csv.gz")) for side in ("train", "test")
    )
    cases = {"tweetetl train": f"{OURS} train {train} --test {test} --target coordinates"}
    if python := os.environ.get("FASTTEXT_PYTHON"):
        cases["fastText"] = f"{peer('fasttext_cells.py', python=python)} {train} {test}"
    yield "Coordinates on usa-2016", cases


def training(folder: Path, corpora: Path) -> Cases:
    usa = corpora / "usa-2016/train.csv.gz"
    placed = pd.concat(tweetetl.run(usa, gazetteer="world", region="US"))
    realistic.many_cities(placed, 208_000).to_parquet(folder / "many.parquet")
    yield (
        f"208,000 rows in {placed.city.nunique():,} cities",
        {"tweetetl train": f"{OURS} train many.parquet -o city.model"},
    )
    kept = tweetetl.run(folder / inputs.export(folder, 10 * TYPICAL)).train
    tweetetl.split(kept[:100_000], folder / "some")
    yield "Six models on 100,000 rows", {"tweetetl compare": f"{OURS} compare some"}
    if not (folder / "tenfold").exists():
        realistic.write_respliced(kept, placed.text, folder / "tenfold", 10)
    yield f"{10 * len(kept):,} rows", {"train-nb": f"{OURS} train-nb tenfold -o nb.model"}


def main() -> None:
    suites = {suite.__name__: suite for suite in (job, commands, unusual, formats, cluster)}
    on_corpora = {suite.__name__: suite for suite in (models, training)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, TYPICAL, 1_700_000])
    parser.add_argument(
        "--only", nargs="+", choices=[*suites, *on_corpora], default=[*suites, *on_corpora]
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", tweetetl.TweetetlWarning)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        (folder / "peer").mkdir(parents=True, exist_ok=True)
        inputs.write_cities(folder)
        for rows in options.rows:
            for name in (name for name in options.only if name in suites):
                for title, cases in suites[name](folder, rows):
                    compare(f"{title}, {rows:,} rows", cases, folder, options.repeats)
        for name in (name for name in options.only if name in on_corpora and inputs.CORPORA):
            for title, cases in on_corpora[name](folder, inputs.CORPORA):
                compare(title, cases, folder, options.repeats)


if __name__ == "__main__":
    main()
