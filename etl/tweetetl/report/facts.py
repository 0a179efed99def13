"""The counts, words and leak checks in a report. None names an author or quotes a tweet."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import whole
from ..models import holdout
from ..models.features.tokens import Tokeniser
from ..models.holdout import AUTHOR_KEY, column
from ..models.posts import Posts
from ..models.words import rank_words
from ..options.publishing import LEAST_AUTHORS
from ..stages import stopwords
from ..stages.text import clean_texts
from ..wording import counted
from .slurs import are_slurs

FEW_EXAMPLES = 20
DOMINANT_SHARE = 0.25


class City(NamedTuple):
    name: str
    train: int
    train_authors: int
    test: int
    test_authors: int
    top_author_share: float
    lat: float | None
    lon: float | None

    def is_group(self, has_authors: bool) -> bool:
        """Whether it surely has enough authors to be put on a map. One may be on both sides."""
        size = max(self.train_authors, self.test_authors) if has_authors else self.train + self.test
        return size >= LEAST_AUTHORS


def cities_of(train: pa.Table, test: pa.Table) -> list[City]:
    """Largest first."""
    if "city" not in train.schema.names:
        return []

    def counts(rows: pa.Table) -> dict[str, tuple[int, int, int]]:
        each = rows.group_by(["city", AUTHOR_KEY]).aggregate([([], "count_all")])
        known = column(each, AUTHOR_KEY) != 0
        each = each.append_column("known", pa.array(known.astype(int)))
        each = each.append_column("own", pa.array(column(each, "count_all") * known))
        totals = each.group_by("city").aggregate(
            [("count_all", "sum"), ("known", "sum"), ("own", "max")]
        )
        return {
            r["city"]: (r["count_all_sum"], r["known_sum"], r["own_max"])
            for r in totals.to_pylist()
        }

    sides, found = (counts(train), counts(test)), []
    centres = (
        pa.concat_tables([train, test])
        .group_by("city", use_threads=False)
        .aggregate([("lat", "mean"), ("lon", "mean")])
    )
    for row in centres.filter(centres["city"].is_valid()).to_pylist():
        (trained, writers, most), (tested, others, top) = (
            side.get(row["city"], (0, 0, 0)) for side in sides
        )
        share = max(most, top) / (trained + tested)
        found.append(
            City(
                row["city"],
                trained,
                writers,
                tested,
                others,
                share,
                row["lat_mean"],
                row["lon_mean"],
            )
        )
    return sorted(found, key=lambda city: (-city.train - city.test, city.name))


def safe_words(sample: pa.Table, handles: pa.Array, top: int) -> dict[str, list[str]]:
    """Each city's words that several known authors used, less any handle or slur."""
    known = column(sample, AUTHOR_KEY) != 0
    sample = sample.filter(whole(sample["city"]).is_valid().to_numpy(False) & known)
    if not len(sample):
        return {}
    cities = whole(sample["city"])
    tokeniser = Tokeniser(stopwords.english().to_pylist())
    tokens = tokeniser(whole(sample["text"]))
    # The cleaner would write the handle "jo_1" as "jo 1", and a hashtag might have it as "jo1".
    names = pc.replace_substring(clean_texts(pc.ascii_ltrim(handles, "@")).text, " ", "")
    cleaned = clean_texts(pc.unique(cities)).text
    public = pa.concat_arrays(
        [pc.ascii_split_whitespace(cleaned).flatten(), pc.replace_substring(cleaned, " ", "")]
    )
    unfit = tokens.among(names) | are_slurs(tokens.words)[tokens.word]
    posts = Posts(sample, tokeniser, given_tokens=tokens.only(~unfit | tokens.among(public)))
    words: dict[str, list[str]] = {}
    for row in rank_words(posts, top, LEAST_AUTHORS).to_pylist():
        words.setdefault(row["city"], []).append(row["word"])
    return words


def checks(
    train: pa.Table, test: pa.Table, cities: list[City], manifest: Mapping[str, Any]
) -> list[tuple[bool, str]]:
    """Whether each check passed, and a sentence on it."""

    shared = holdout.overlap(test, holdout.fingerprints(train))

    def some(named: list[City]) -> str:
        more = f" and {len(named) - 4:,} more" if len(named) > 4 else ""
        return ", ".join(city.name[:60] for city in named[:4]) + more

    authors = np.append(column(train, AUTHOR_KEY), column(test, AUTHOR_KEY))
    counts = np.unique(authors[authors != 0], return_counts=True)[1]
    found = []
    if len(counts) == 0 or not authors.all():
        anonymous = int(np.count_nonzero(authors == 0))
        found.append(
            (
                False,
                f"There is no author for {counted(anonymous, 'tweet')}, so one person may be on "
                "both sides, and scores may be too high.",
            )
        )
    for key, what in [("shared_authors", "author"), ("shared_texts", "cleaned text")][
        len(counts) == 0 :
    ]:
        count = shared[key]
        bad = f"Train and test share {counted(count, what)}, which inflates scores."
        found.append((not count, bad if count else f"No {what} is in both train and test."))
    if cities:
        small = [city for city in cities if city.train < FEW_EXAMPLES]
        how_many = counted(len(small), "city", "cities")
        bad = f"Too small to learn, with under {FEW_EXAMPLES} training tweets: {how_many}."
        found.append(
            (
                not small,
                bad if small else f"Every city has at least {FEW_EXAMPLES} training tweets.",
            )
        )
    if len(counts):
        large = (c for c in cities if c.train >= FEW_EXAMPLES and c.is_group(True))
        ruled = [city for city in large if city.top_author_share > DOMINANT_SHARE]
        share = counts.max() / len(authors)
        sentence = f"The busiest author wrote {share:.1%} of the tweets."
        if ruled:
            sentence += f" One author wrote over {DOMINANT_SHARE:.0%} of those from {some(ruled)}."
        fine = not ruled and share <= 0.05
        found.append((fine, sentence + ("" if fine else " --max-per-user caps each author.")))
        shared = manifest["shared_points"]
        if shared:
            found.append(
                (
                    False,
                    f"{shared[0]['authors']:,} authors share one exact point, which holds "
                    f"{shared[0]['rows']:,} tweets. Such a point is a place's centre, not "
                    "where they stood.",
                )
            )
        else:
            found.append((True, "No exact point is shared by many authors."))
    return found
