"""What a model of counts may know of a post, its author and its business: never its own votes."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats, floats, map_distinct, whole
from ...errors import TweetetlError
from ...formats.reading import read_table
from ...formats.values.numbers import counts, numbers
from ...formats.values.strings import labels
from ...options.types import Data
from ...records import STRING, WORDS

# For each table: the role of each column, and the spellings of its header.
POSTS = {
    "votes": "votesuseful useful usefulvotes votes favs favoritecount favouritecount likecount "
    "likes publicmetricslikecount",
    "stars": "stars rating",
    "business_id": "businessid",
    "followers": "followers followerscount userfollowerscount",
    "categories": "categories category",
}
# In Yelp's 2013 layout an author's total is of votes received. Today's is of votes sent.
USERS = {
    "id": "userid user id",
    "received": "votesuseful received",
    "votes": "useful usefulvotes votes",
    "reviews": "reviewcount reviews",
    "stars": "averagestars stars",
}
BUSINESSES = {
    "id": "businessid id",
    "categories": "categories category",
    "reviews": "reviewcount reviews",
    "stars": "stars",
}
_TELLING_AUTHORS, _MOSTLY = 5, 0.6


def number(rows: pa.Table | pa.RecordBatch, name: str) -> Floats:
    """A column as floats, which are NaN where it is empty, or if there is no such column."""
    present = name in rows.schema.names
    parse = numbers if "stars" in name else counts
    return parse(whole(rows[name]))[0] if present else np.full(len(rows), np.nan)


def _totals(authors: pa.Table) -> Floats:
    return number(authors, "received" if "received" in authors.schema.names else "votes")


def _matching(table: pa.Table | None, rows: pa.Table, key: str) -> pa.Table:
    """For each of the rows, the table's row whose id is in their column `key`, or else nulls."""
    if table is None or key not in rows.schema.names:
        return pa.table({"id": pa.nulls(len(rows))})
    ids = labels(whole(table["id"]))
    return table.take(pc.index_in(labels(whole(rows[key])), ids, skip_nulls=True))


def _read(data: "Data | None", flag: str, roles: dict[str, str], **needed: str) -> pa.Table | None:
    """`needed` has the usual header of each role that the table must have."""
    table = None if data is None else read_table(data, roles)
    present = (
        needed if table is None else [n.replace("received", "votes") for n in table.schema.names]
    )
    if missing := [header for role, header in needed.items() if role not in present]:
        raise TweetetlError(f"The {flag} file has no {missing[0]} column.")
    return table


def _categories(column: pa.Array) -> pa.Array:
    """From a list, a JSON array (2013), or a string with commas (today)."""
    if pa.types.is_nested(column.type):
        return column.cast(WORDS)

    def parse(cell: str) -> list[str]:
        parts = re.findall(r'"([^"]*)"', cell) if cell.startswith("[") else cell.split(",")
        return list(dict.fromkeys(part.strip() for part in parts if part.strip()))

    return map_distinct(labels(column).fill_null(""), parse, WORDS)


@dataclass(frozen=True)
class Context:
    """Tables of authors and businesses, with the columns of USERS and BUSINESSES.

    With `received`, an author's total counts the votes on their posts, so a post's own must come
    out of it. Out of any other total they must not: that would write the label into a feature.
    """

    users: pa.Table | None
    businesses: pa.Table | None
    received: bool = True

    @classmethod
    def read(cls, users: "Data | None", businesses: "Data | None", received: bool) -> "Context":
        authors = _read(
            users, "--users", USERS, id="user_id", votes="useful", reviews="review_count"
        )
        return cls(
            authors, _read(businesses, "--businesses", BUSINESSES, id="business_id"), received
        )

    def totals_are_received(self, rows: pa.Table) -> bool:
        """Judged by authors whose every post is in `rows` or, failing those, by the header."""
        if self.users is None:
            return True
        authors = _matching(self.users, rows, "user")
        who = whole(rows["user"]).fill_null("").dictionary_encode().indices.to_numpy()
        votes, posts = (np.bincount(who, each)[who] for each in (number(rows, "votes"), None))
        complete = (posts == number(authors, "reviews")) & (votes > 0)
        if len(np.unique(who[complete])) < _TELLING_AUTHORS:
            return "received" in self.users.schema.names
        return bool(np.mean((_totals(authors) == votes)[complete]) >= _MOSTLY)

    def describe(self, rows: pa.Table) -> pa.Table:
        """For each post: its text, day and categories, and numbers that are NaN if unknown."""
        names = rows.schema.names
        author = _matching(self.users, rows, "user")
        business = _matching(self.businesses, rows, "business_id")
        # An author's totals include a post that has been voted on, and not a new one.
        own = number(rows, "votes")
        others = number(author, "reviews") - ~np.isnan(own)
        earned = (_totals(author) - np.nan_to_num(own) * self.received).clip(0)
        if "categories" in business.schema.names or "categories" in names:
            source = business if "categories" in business.schema.names else rows
            categories = _categories(whole(source["categories"]))
        else:
            cities = whole(rows["city"]) if "city" in names else pa.nulls(len(rows), STRING)
            categories = map_distinct(cities.fill_null(""), lambda city: [city] * bool(city), WORDS)
        micros = whole(rows["created_at"]).cast(pa.int64()).cast(pa.float64(), safe=False)
        return pa.table(
            {
                "text": whole(rows["text"]).fill_null(""),
                "day": floats(micros) / 86400e6,
                "categories": categories,
                "stars": number(rows, "stars"),
                "followers": number(rows, "followers"),
                "author_reviews": others,
                "author_votes": np.where(others > 0, earned / np.maximum(others, 1), np.nan),
                "author_stars": number(author, "stars"),
                "business_reviews": number(business, "reviews"),
                "business_stars": number(business, "stars"),
            }
        )
