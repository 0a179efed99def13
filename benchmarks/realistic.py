"""Inputs of any size, made from the real corpora. They measure speed and memory, never accuracy."""

import gzip
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd

CHUNK = 170_000
ABROAD = np.array([(53.35, -6.26), (51.90, -8.47), (50.63, 3.06), (54.15, -4.48)])
ABROAD_CODES = np.array(["IE", "IE", "FR", "IM"])


def splice(head: list[str], tail: list[str]) -> str:
    return " ".join(head[: len(head) // 2 + 1] + tail[len(tail) // 2 + 1 :])


def spliced(pool: np.ndarray, rng: np.random.Generator, n: int) -> list[str]:
    heads, tails = (pool[rng.integers(len(pool), size=n)] for _ in range(2))
    return list(map(splice, heads, tails))


def word_lists(texts: pd.Series) -> np.ndarray:
    return texts.dropna().str.split(" ").to_numpy()


def write_export(corpora: Path, out: Path, rows: int) -> None:
    """A CSV file in followthehashtag's 19 columns. Text and place are unrelated.

    Each text is spliced from two real tweets, so a large file does not repeat itself. Points are
    near real census centroids, with some in Ireland and France.
    """
    rng = np.random.default_rng(0)
    english = word_lists(pd.read_csv(corpora / "usa-2016/train.csv.gz")["Tweet content"])
    spanish = word_lists(pd.read_csv(corpora / "languages.csv.gz").query("true_lang == 'es'").text)
    points = pd.concat(
        pd.read_csv(corpora / "geo" / name)
        for name in ("census-points.csv.gz", "census-points-scotland-ni.csv.gz")
    )
    weight = np.where(points.true_city.notna(), 2.5, 1.0)
    weight[points.true_country.isin(["Scotland", "Northern Ireland"])] = 3.0
    coordinates = points[["lat", "lon"]].to_numpy()

    for start in range(0, rows, CHUNK):
        n = min(CHUNK, rows - start)
        foreign, abroad = rng.random(n) < 0.09, rng.random(n) < 0.06
        town = rng.integers(len(ABROAD), size=n)
        home = coordinates[rng.choice(len(points), n, p=weight / weight.sum())]
        where = np.where(abroad[:, None], ABROAD[town], home) + rng.normal(0, 0.001, (n, 2))
        where[rng.random(n) < 0.0005] = np.nan
        text = np.array(spliced(english, rng, n), dtype=object)
        text[foreign] = spliced(spanish, rng, int(foreign.sum()))
        ids = pd.Series(720_500_000_000_000_000 + (start + np.arange(n)) * 4_194_319).astype(str)
        user = "user" + pd.Series((rng.random(n) ** 3 * rows / 4).astype(int)).astype(str)
        when = pd.Timestamp("2016-04-14") + pd.to_timedelta(rng.integers(7 * 1440, size=n), "min")
        pd.DataFrame(
            {
                "Tweet Id": ids + " ",
                "Date": when.strftime("%Y-%m-%d"),
                "Hour": when.strftime("%H:%M"),
                "User Name": user.str.title(),
                "Nickname": user,
                "Bio": spliced(english, rng, n),
                "Tweet content": text,
                "Favs": pd.Series(rng.poisson(0.3, n), dtype="Int64").replace(0, pd.NA),
                "RTs": pd.Series(rng.poisson(0.1, n), dtype="Int64").replace(0, pd.NA),
                "Latitude": where[:, 0].round(8),
                "Longitude": where[:, 1].round(8),
                "Country": np.where(abroad, ABROAD_CODES[town], "GB"),
                "Place (as appears on Bio)": "Somewhere, UK",
                "Profile picture": "http://example.org/profile_images/" + ids + "/a_normal.jpg",
                "Followers": rng.integers(1, 5000, n),
                "Following": rng.integers(1, 2000, n),
                "Listed": rng.integers(1, 50, n),
                "Tweet language (ISO 639-1)": np.where(foreign, "es", "en"),
                "Tweet Url": "http://example.org/" + user + "/status/" + ids,
            }
        ).to_csv(out, index=False, mode="a" if start else "w", header=not start)


def write_stream(corpora: Path, out: Path, rows: int) -> None:
    """Real API v1.1 lines, drawn again and again with new ids. One in five has a point."""
    with gzip.open(corpora / "formats/api-v1-stream.json.gz", "rt", encoding="utf-8") as sample:
        tweets = [one for line in sample if line.strip() and "id_str" in (one := json.loads(line))]
    draw = random.Random(0)
    with out.open("w", encoding="utf-8") as file:
        for row in range(rows):
            tweet, number = dict(draw.choice(tweets)), 900_000_000_000_000_000 + row
            author = draw.randrange(10**6, 10**6 + 50_000)
            where = [round(draw.uniform(-3, 0), 5), round(draw.uniform(51, 54.5), 5)]
            point = {"type": "Point", "coordinates": where} if row % 5 == 0 else None
            tweet.update(id=number, id_str=str(number), coordinates=point, geo=None)
            tweet["user"] = {**tweet["user"], "id": author, "id_str": str(author)}
            print(json.dumps(tweet, separators=(",", ":")), file=file)


def write_respliced(rows: pd.DataFrame, pool: pd.Series, out: Path, copies: int) -> None:
    """A folder of Parquet: copies of some rows, each with new authors and texts from `pool`."""
    rng, words = np.random.default_rng(0), word_lists(pool)
    out.mkdir()
    for copy in range(copies):
        new = {"text": spliced(words, rng, len(rows)), "user": rows.user + f"_{copy}", "id": None}
        rows.assign(**new).to_parquet(out / f"{copy}.parquet")


def many_cities(placed: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Real posts with their cities, and more that are spliced, each with its first half's city."""
    rng, words = np.random.default_rng(0), word_lists(placed.text)
    heads, tails = rng.integers(len(placed), size=(2, rows - len(placed)))
    texts = list(map(splice, words[heads], words[tails]))
    return pd.concat([placed, placed.iloc[heads].assign(text=texts)])[["text", "city"]]
