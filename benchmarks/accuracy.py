"""Score the models on the real corpora that TWEETETL_TEST_DATA names.

python benchmarks/accuracy.py [us12] [cities] [coordinates] [votes] [language] [cnn]
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import tweetetl

DATA = Path(os.environ["TWEETETL_TEST_DATA"])
CITY = [
    "accuracy",
    "macro_f1",
    "majority_accuracy",
    "calibration_error",
    "coverage_at_95_precision",
]
COUNTS = ("rows_read", "dropped", "rows_kept", "rows_train", "rows_test")
POINT = ["median_km", "mean_km", "acc_161km", "radius_coverage"]
USA = [DATA / f"usa-2016/{side}.csv.gz" for side in ("train", "test")]


def show(title: str, runs: list[dict], keys: list[str]) -> None:
    print(
        title,
        *(f"{key} {np.mean([run[key] for run in runs]):.4f}" for key in keys),
        sep=" | ",
        flush=True,
    )


def us12() -> None:
    rows, test = (tweetetl.ingest(DATA / f"us12/tweets.{side}.txt") for side in ("train", "test1"))
    fold = np.random.default_rng(0).permutation(len(rows)) % 10
    trainers = {
        "default": tweetetl.train,
        "default with mentions": lambda data: tweetetl.train(data, use_mentions=True),
        **{
            f"nb {v}": lambda data, v=v: tweetetl.train_nb(data, variant=v)
            for v in ("complement", "multinomial", "bernoulli")
        },
        **{
            f"nb {p}": lambda data, p=p: tweetetl.train_nb(data, preset=p)
            for p in ("laplace", "floor")
        },
    }
    for name, train in trainers.items():
        show(
            f"{name}, 10-fold",
            [tweetetl.evaluate(train(rows[fold != k]), rows[fold == k]) for k in range(10)],
            CITY,
        )
        show(f"{name}, test file", [tweetetl.evaluate(train(rows), test)], CITY)


def cities() -> None:
    jobs = {
        "profiles": (DATA / "profiles/tweets.csv.gz", {"gazetteer": "world"}),
        "uk-2021-places": (DATA / "uk/uk-2021-places.csv.gz", {}),
        "usa-2016": (USA[0], {"gazetteer": "world", "region": "US"}),
    }
    for name, (path, options) in jobs.items():
        with tempfile.TemporaryDirectory() as folder:
            train, test = tweetetl.run(path, folder, **options)
            print(name, {k: v for k, v in train.attrs["tweetetl"].items() if k in COUNTS})
            model = tweetetl.train(train)
            show(f"{name}, {train.city.nunique()} cities", [tweetetl.evaluate(model, test)], CITY)
            if name == "uk-2021-places":  # One source there writes most of Stoke's tweets.
                rest = test[test.city != "Stoke-on-Trent"]
                show("  without Stoke-on-Trent", [tweetetl.evaluate(model, rest)], CITY)
            if train.city.nunique() > 2000:  # The peer takes over seven minutes, and 7 GB.
                continue
            peer = Path(__file__).parent / "peers/sklearn_svm.py"
            subprocess.run(
                [
                    sys.executable,
                    "-W",
                    "ignore",
                    peer,
                    f"{folder}/train.parquet",
                    f"{folder}/test.parquet",
                ]
            )


def show_points(
    title: str, train: object, test: object, per_user: bool = False, **options: object
) -> None:
    start = time.perf_counter()
    model = tweetetl.train(train, target="coordinates", **options)
    title += f", trained in {time.perf_counter() - start:.0f} s"
    scores = tweetetl.evaluate(model, test, per_user=per_user)
    show(title, [scores], POINT)
    show("  constant point", [scores["constant"]], POINT[:3])


def coordinates() -> None:
    show_points("usa-2016", *USA)
    show_points("uk-2021-places", *tweetetl.split(DATA / "uk/uk-2021-places.csv.gz"))
    geotext = tweetetl.split(DATA / "geotext/authors.csv.gz")
    show_points("geotext, per author", *geotext, per_user=True)
    show_points("london-2022", *tweetetl.split(DATA / "uk/london-2022.csv.gz"))


def cnn() -> None:
    show_points("usa-2016, cnn", *USA, model="cnn")


def votes() -> None:
    folder = DATA / "reviews"
    sources = {"users": folder / "users-2013.jsonl", "businesses": folder / "businesses-2013.jsonl"}
    pruned = {
        "model": "gated",
        "stopwords": "english",
        "drop_function_words": True,
        "drop_common": 200,
        "min_count": 5,
    }
    for options in ({}, {"metric": "rmse"}, {"model": "gated"}, pruned):
        models = (
            tweetetl.votes.train(
                folder / "reviews-2013.csv.gz", test_size=0.3, seed=seed, **options, **sources
            )
            for seed in range(5)
        )
        show(
            str(options),
            [model.meta["held_out"] for model in models],
            ["rmsle", "rmse", "constant_rmsle", "constant_rmse"],
        )


def language() -> None:
    rows = pd.read_csv(DATA / "languages.csv.gz")
    english = rows.true_lang == "en"
    # The mix of languages is evidence, so these are judged together, as one file.
    mostly_english = [rows[~english][::6], pd.read_csv(DATA / "uk/uk-2021-places.csv.gz")[:16_500]]
    for name, data in {"UMSAB": rows, "95% English": pd.concat(mostly_english)}.items():
        kept = tweetetl.filter(data[["text", "true_lang"]], region="any", keep=["true_lang"])
        after, before = (one.true_lang.dropna().eq("en").value_counts() for one in (kept, data))
        print(name, "kept, by whether it is English:", (after / before).round(4).to_dict())
    sets = {
        name: DATA / name
        for name in ("uk/uk-2021-places.csv.gz", "usa-2016/train.csv.gz", "geotext/tweets.csv.gz")
    }
    for name, data in sets.items():
        counts = tweetetl.filter(data, region="any").attrs["tweetetl"]
        print(f"{name}: {counts['rows_kept'] / counts['rows_read']:.2%} kept")


if __name__ == "__main__":
    warnings.simplefilter("ignore", tweetetl.TweetetlWarning)
    for suite in sys.argv[1:] or ["us12", "cities", "coordinates", "votes", "language"]:
        globals()[suite]()
