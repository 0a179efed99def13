"""An invented export, in the 19-column layout, for trying things out and for benchmarks."""

import csv
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import load

_CHUNK = 50_000
_COMMON = "the a to and in of at for on is my with it I you just so this we was but I’m what &amp;"
_TOPICS = """
    rain train match coffee gig lunch traffic sunshine weekend park market bus queue pub museum
    morning tonight friends café river bridge station football festival dinner walk library 🙂 ☔
"""
# This share of posts has a word that varies by place, for maps: "teatime" further north.
_ABOUT_SUPPER = 0.15
_SPANISH = "hoy estamos muy contentos con la comida del mercado y el paseo por la ciudad qué bonito"
_PROFILES = ("{}", "{}, UK", "", "{} 🇬🇧", "England", "{} / London", "Planet Earth", "London")
_ELSEWHERE = [  # Countryside in England, then other countries.
    *[(54.45, -2.9, "GB"), (52.6, 0.75, "GB"), (50.95, -3.7, "GB"), (51.85, -1.7, "GB")] * 2,
    *[(55.9, -3.3, "GB"), (51.55, -3.25, "GB"), (54.58, -6.0, "GB")],
    *[(53.35, -6.35, "IE"), (50.63, 3.06, "FR")],
]


def _made_up_words(count: int) -> list[str]:
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    picks = np.random.default_rng(0).integers(len(syllables), size=(count, 3))
    return ["".join(syllables[at] for at in word) for word in picks.tolist()]


def _texts(
    rng: np.random.Generator,
    places: list[str],
    spanish: list[bool],
    lats: list[float],
    authors: int,
) -> Iterator[str]:
    english = [*_COMMON.split(), *_TOPICS.split(), *_made_up_words(30_000)]
    # A long tail, as in real text.
    ranks = iter((len(english) ** rng.random(len(places) * 18) ** 1.6).astype(int).tolist())
    others = _SPANISH.split()
    for place, foreign, lat, luck in zip(
        places, spanish, lats, rng.random((len(places), 6)).tolist(), strict=True
    ):
        pool = others if foreign else english
        words = [pool[(rank - 1) % len(pool)] for rank in islice(ranks, 6 + int(luck[0] * 12))]
        if not foreign and (meal := luck[0] * 1000 % 1) < _ABOUT_SUPPER:
            words[-1] = "teatime" if meal / _ABOUT_SUPPER < (lat - 51) / 3.5 else "supper"
        words[0], words[3] = words[0].capitalize(), words[3] + ",.!\n"[int(luck[1] ** 2 * 3.1)]
        if place and luck[2] < 0.5:
            words.append(f"in {place}" if luck[2] < 0.3 else "#" + place.replace(" ", ""))
        if luck[3] < 0.3:
            words.insert(0, f"@invented{int(luck[3] * 3 * authors)}")
        if luck[4] < 0.4:
            words.append("#" + english[int(luck[4] ** 3 * 1e5) + 60])
        if luck[5] < 0.7:
            words.append(f"https://example.org/{int(luck[5] * 2**24):x}")
        yield " ".join(words)


def _export(
    rng: np.random.Generator, start: int, count: int, homes: np.ndarray[Any, Any]
) -> pa.Table:
    cities = load("england")
    names = [*cities.names, *[""] * len(_ELSEWHERE)]
    lats, lons, codes = zip(*_ELSEWHERE, strict=True)
    author = (rng.random(count) ** 2 * len(homes)).astype(int)
    home = homes[author]
    spread = np.where(home < len(cities.names), 0.01, 0.04)
    lat = np.append(cities.lat, lats)[home] + rng.normal(0, spread)
    lon = np.append(cities.lon, lons)[home] + rng.normal(0, spread)
    spanish, unplaced = rng.random(count) < 0.08, rng.random(count) < 0.005
    ids = pa.array(720_500_000_000_000_001 + (start + np.arange(count)) * 4_194_319).cast("string")
    user = pa.array([f"invented{number}" for number in author.tolist()])
    week = [datetime(2016, 4, 14) + timedelta(minutes=minute) for minute in range(7 * 1440)]
    when = rng.integers(len(week), size=count)
    favs, shares = rng.poisson(0.3, count), rng.poisson(0.1, count)

    def joined(*parts: object) -> pa.Array:
        return pc.binary_join_element_wise(*parts, "")

    return pa.table(
        {
            "Tweet Id": joined(ids, " "),
            "Date": pa.array([f"{time:%Y-%m-%d}" for time in week]).take(when),
            "Hour": pa.array([f"{time:%H:%M}" for time in week]).take(when),
            "User Name": pc.ascii_title(user),
            "Nickname": user,
            "Bio": pa.repeat(
                "Invented by tweetetl sample. Not a real account, and not a real tweet.", count
            ),
            "Tweet content": list(
                _texts(rng, [names[at] for at in home], spanish.tolist(), lat.tolist(), len(homes))
            ),
            "Favs": pa.array(favs, mask=favs == 0),
            "RTs": pa.array(shares, mask=shares == 0),
            "Latitude": pa.array(lat.round(8), mask=unplaced),
            "Longitude": pa.array(lon.round(8), mask=unplaced),
            "Country": pa.array(["GB"] * len(cities.names) + list(codes)).take(home),
            "Place (as appears on Bio)": [
                _PROFILES[number % len(_PROFILES)].format(names[at] or "UK")
                for number, at in zip(author.tolist(), home.tolist(), strict=True)
            ],
            "Profile picture": joined("http://example.org/pictures/", user, ".jpg"),
            "Followers": rng.integers(1, 5000, count),
            "Following": rng.integers(1, 2000, count),
            "Listed": rng.integers(1, 50, count),
            "Tweet language (ISO 639-1)": pa.array(["en", "es"]).take(spanish.astype(np.int8)),
            "Tweet Url": joined("http://example.org/", user, "/status/", ids),
        }
    )


def write_export(file: IO[str], rows: int, seed: int) -> None:
    """Write that many rows as CSV. The same seed gives the same bytes."""
    rng = np.random.default_rng(seed)
    names = load("england").names
    big = {
        "London": 60,
        "Birmingham": 20,
        "Manchester": 20,
        "Leeds": 15,
        "Bristol": 15,
        "Liverpool": 15,
    }
    weights = np.array([big.get(name, 0.3) for name in names] + [13] * len(_ELSEWHERE))
    homes = rng.choice(len(weights), max(rows // 4, 1), p=weights / weights.sum())
    writer = csv.writer(file, lineterminator="\n")
    for start in range(0, rows, _CHUNK):
        table = _export(rng, start, min(_CHUNK, rows - start), homes)
        if not start:
            writer.writerow(table.column_names)
        writer.writerows(zip(*(column.to_pylist() for column in table.columns), strict=True))
