"""Print the weights for the resolver's `confidence.py`.

    TWEETETL_TEST_DATA=FOLDER python scripts/fit_confidence.py

Only three of the seven collections are used, so that `benchmarks/locating.py` can score the others.
They are cut into smaller files too, since a short or local file gives other cues.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression

from tweetetl_gazetteer import haversine_km
from tweetetl_gazetteer.resolving.resolver import Resolver

TUNING = ("india", "london", "rivers")


def files(authors: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each collection, its parts by 10° of latitude and longitude, and small samples of it."""
    for _, rows in authors.groupby("collection"):
        yield rows
        parts = [part for _, part in rows.groupby([rows.lat // 10, rows.lon // 10])]
        yield from (part for part in parts if 100 < len(part) < len(rows))
        for size in (3, 10, 30, 100):
            yield from (
                rows.sample(size, random_state=seed) for seed in range(len(rows) // size // 8)
            )


def main() -> None:
    path = Path(os.environ["TWEETETL_TEST_DATA"], "profiles/tweets.csv.gz")
    posts = pd.read_csv(path, keep_default_na=False).query("collection in @TUNING")
    cases: dict[bool, list[pd.DataFrame]] = {False: [], True: []}
    for rows in files(posts.drop_duplicates(["collection", "user"])):
        profiles = Resolver(list(rows.user_location), zones=list(rows.time_zone))
        where = profiles.whereabouts()
        for prose, resolver in [(False, profiles), (True, Resolver(list(rows.text), prose=True))]:
            found = resolver.answers(where)
            near = haversine_km(found.lat, found.lon, rows.lat, rows.lon) < 161
            cases[prose].append(pd.DataFrame(found.cues | {"near": near}).dropna())
    weights = {}
    for prose, parts in cases.items():
        cues = pd.concat(parts)
        near = cues.pop("near")
        fitted = LogisticRegression(fit_intercept=False, max_iter=1000).fit(cues, near)
        weights[prose] = dict(zip(cues, fitted.coef_[0], strict=True))
    for cue in weights[False]:
        print(f'    "{cue}": ({weights[False][cue]:.2f}, {weights[True][cue]:.2f}),')


if __name__ == "__main__":
    main()
