"""Score and time `locate` on the real corpora that TWEETETL_TEST_DATA names.

python benchmarks/locating.py [profiles] [peers] [calibration] [text] [airlines] [speed]
"""

import html
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import compare

import tweetetl
from tweetetl_gazetteer import countries, haversine_km

DATA = Path(os.environ["TWEETETL_TEST_DATA"])
PEER = f"{sys.executable} {Path(__file__).resolve().parent}/peers/profiles.py"
PEERS = ("carmen", "local-geocode")
TUNING = ("india", "london", "rivers")  # The resolver's settings were chosen on these alone.


def posts() -> pd.DataFrame:
    return pd.read_csv(DATA / "profiles/tweets.csv.gz", keep_default_na=False)


def authors() -> pd.DataFrame:
    return posts().query("user_location != ''").drop_duplicates(["collection", "user"])


def located(rows: pd.DataFrame, **options: object) -> pd.DataFrame:
    """Each collection, located as a file of its own, with each answer's error in `km`."""
    hidden = rows.drop(columns=["place_name", "exact", "true_lat", "true_lon"])
    found = pd.concat(
        tweetetl.locate(some, keep_all=True, **options) for _, some in hidden.groupby("collection")
    ).loc[rows.index]
    return found.assign(km=haversine_km(found.lat, found.lon, rows.true_lat, rows.true_lon))


def blind(rows: pd.DataFrame, share_geotagged: float = 0) -> pd.DataFrame:
    kept = np.random.default_rng(0).random(len(rows)) < share_geotagged
    truth = rows.assign(true_lat=rows.lat, true_lon=rows.lon)
    return truth.assign(lat=rows.lat.where(kept), lon=rows.lon.where(kept))


def show(title: str, rows: pd.DataFrame, found: pd.DataFrame) -> None:
    def figures(some: pd.DataFrame) -> dict[str, float]:
        km, answers = some.km, some.dropna(subset="km")
        shares = {"answered": km.notna(), "161 km": km < 161, "25 km": km < 25}
        scores = {name: share.mean() for name, share in shares.items()}
        scores |= {"161 km, of answers": (answers.km < 161).mean(), "median km": km.median()}
        if "geo_confidence" in some:
            gaps = answers.geo_confidence - (answers.km < 161)
            by_tenth = gaps.groupby(answers.geo_confidence // 0.1).sum()
            scores["calibration error"] = by_tenth.abs().sum() / len(answers)
        return {"rows": len(some)} | scores

    collection = rows.collection[found.index]
    groups = dict(list(found.groupby(collection)))
    groups |= {"tuned on": found[collection.isin(TUNING)]}
    groups |= {"held out": found[~collection.isin(TUNING)], "all": found}
    table = pd.DataFrame.from_dict({name: figures(some) for name, some in groups.items()}, "index")
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def profiles() -> None:
    rows = blind(authors())
    for level in ("country", "town"):
        show(f"--coarsest {level}", rows, located(rows, from_="profile", coarsest=level))
    show("--min-confidence 0.25", rows, located(rows, from_="profile", min_confidence=0.25))


def peers() -> None:
    rows = authors()
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(f"{folder}/in.csv", index=False)
        for name in PEERS:
            subprocess.run(f"{PEER} {name} in.csv out.parquet", shell=True, cwd=folder, check=True)
            found = pd.read_parquet(f"{folder}/out.parquet").set_index(rows.index)
            km = haversine_km(found.found_lat, found.found_lon, rows.lat, rows.lon)
            show(name, rows, found.assign(km=km))


def calibration() -> None:
    """Confidence on the rows that have no geotag, when a tenth of the file has one."""
    for source, rows in (("profile", authors()), ("author", posts()), ("text", authors())):
        rows = blind(rows, 0.1)
        found = located(rows, from_=source)[rows.lat.isna()]
        show(f"--from {source}, with a tenth geotagged", rows, found)


def text() -> None:
    """An answer is right if it is in a marked place's country and, unless a country, near it."""
    marks = pd.read_csv(DATA / "formats/geocorpora.tsv.gz", sep="\t", encoding="latin-1", dtype=str)
    tweets = marks.drop_duplicates("tweet_id_str").set_index("tweet_id_str").tweet_text
    marks = marks.dropna(subset="text").set_index("tweet_id_str")
    for half, texts in (("tuned on", tweets[::2]), ("held out", tweets[1::2])):
        rows = texts.map(html.unescape).to_frame("text")
        found = tweetetl.locate(rows, from_="text", coarsest="country")
        code = np.array(countries().codes)[countries().locate(found.lat, found.lon)]
        pairs = found.assign(code=code).join(marks.drop(columns="text"), how="inner")
        km = haversine_km(pairs.lat, pairs.lon, pairs.latitude, pairs.longitude)
        reach = pairs.geo_level.map({"town": 161, "region": 500, "country": np.inf})
        right = pairs[(pairs.code == pairs.country_code) & (km < reach)].index.nunique()
        print(
            f"{half}: precision {right / len(found):.3f}, or {right / pairs.index.nunique():.3f} "
            f"on tweets with a mark; recall {right / texts.index.isin(marks.index).sum():.3f}"
        )


def airlines() -> None:
    """What `locate` prints of its own errors."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = DATA / "formats/crowdflower-airlines.csv.gz", f"{folder}/out.parquet"
        subprocess.run(
            [sys.executable, "-m", "tweetetl", "locate", source, "-o", output], check=True
        )


def write_posts(path: Path, count: int) -> None:
    """Real posts, drawn again and again. There is a new author for every four, and 1.5% geotags.

    Half the authors get two real strings joined, since a real file has more distinct ones.
    """
    rng, real = np.random.default_rng(0), posts()
    rows = real.sample(count, replace=True, random_state=0)
    first, second = (rng.choice(authors().user_location, count // 4) for _ in range(2))
    strings = np.where(rng.random(count // 4) < 0.5, first, first + " / " + second)
    author, tagged = rng.integers(count // 4, size=count), rng.random(count) < 0.015
    rows = rows.assign(id=np.arange(count), user=author, user_location=strings[author])
    rows = rows.assign(lat=rows.lat.where(tagged), lon=rows.lon.where(tagged))
    rows.assign(time_zone=rng.choice(real.time_zone, count // 4)[author]).drop(
        columns=["collection", "place_name", "exact"]
    ).to_csv(path, index=False)
    print(f"\n{rows.user_location.nunique():,} distinct strings")


def speed() -> None:
    ours = f"{Path(sys.executable).with_name('tweetetl')} locate in.csv -o out.parquet"
    commands = {"tweetetl locate": ours} | {
        name: f"{PEER} {name} in.csv o.parquet" for name in PEERS
    }
    commands["--from text"] = f"{ours} --from text"
    for count, repeats in ((1000, 5), (170_000, 5), (1_700_000, 1)):
        with tempfile.TemporaryDirectory() as folder:
            write_posts(Path(folder, "in.csv"), count)
            compare(f"{count:,} rows", commands, Path(folder), repeats)


if __name__ == "__main__":
    warnings.simplefilter("ignore", tweetetl.TweetetlWarning)
    for part in (profiles, peers, calibration, text, airlines, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
