"""Twitter's API, v1.1 and v2: tweets, pages of them, and twarc's flattened form.

The structs name only the fields that we use, and the decoder skips the rest unread.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from ..errors import TweetetlError
from .columns import TWEETS, match
from .json_records import (
    FlatJson,
    Item,
    Items,
    JsonItems,
    as_text,
    decode,
    each,
    flatten,
    read_flat,
)
from .sources import Source
from .tables import Piece, Reject, Table, Work, raw_text, taking

Id = str | int | float | None
_ROLES = {role: role for role in ("id", "user", "created_at", "text", "lang", "lat", "lon")}
_ROLES |= {"box": "geo.geo.bbox", "box_kind": "geo.place_type"}
_NAMES = list(_ROLES.values())
_PAGES = ("data", "statuses", "results", "tweets")
_SAMPLE = 100
_SIGNS = {
    *("id_str", "full_text", "extended_tweet", "retweeted_status", "truncated", "user", "place"),
    *("coordinates", "geo", "author_id", "edit_history_tweet_ids", "note_tweet", "statuses"),
    *("data", "includes", "limit", "delete"),
}


class User(Struct, gc=False):
    id: Id = None
    id_str: str | None = None
    screen_name: str | None = None
    username: str | None = None


class Point(Struct, gc=False):
    coordinates: tuple[float | None, float | None] | None = None


class Outline(Struct, gc=False):
    """A v1.1 `bounding_box` or a v2 place's `geo`, left encoded for the one parser of boxes."""

    coordinates: msgspec.Raw = msgspec.Raw()
    bbox: msgspec.Raw = msgspec.Raw()


class Place(Struct, gc=False):
    """Also a tweet's `geo`, which twarc merges with its place."""

    id: Id = None
    place_id: Id = None
    place_type: str | None = None
    bounding_box: Outline | None = None
    geo: Outline | None = None
    coordinates: Point | list[float | None] | None = None


class LongText(Struct, gc=False):
    full_text: str | None = None
    text: str | None = None


class Includes(Struct, gc=False):
    places: list[Place] = []
    tweets: "list[Tweet]" = []


class Tweet(Struct, gc=False):
    """A tweet of either version, a reference to one, or a page of them."""

    id: Id = None
    id_str: str | None = None
    created_at: Id = None
    lang: str | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: LongText | None = None
    note_tweet: LongText | None = None
    user: User | str | int | None = None
    author: User | None = None
    author_id: Id = None
    coordinates: Point | tuple[float, float] | None = None
    geo: Place | None = None
    place: Place | str | None = None
    retweeted_status: "Tweet | None" = None
    referenced_tweets: "list[Tweet] | None" = None
    type: str | None = None
    data: "Tweet | list[Tweet] | None" = None
    statuses: "list[Tweet] | None" = None
    results: "list[Tweet] | None" = None
    tweets: "list[Tweet] | None" = None
    includes: Includes | None = None


_TWEET = msgspec.json.Decoder(Tweet, strict=False)


def _is_api(objects: Sequence[dict[str, Any]]) -> bool:
    """Objects with the API's keys, unless they were made into flat rows with their own position."""
    keys = {key for flat in objects for key in flat}
    nested = {key.partition(".")[0] for key in keys}
    if {"lat", "lon"} <= set(match(keys, TWEETS)):
        return False
    paged = any(isinstance(flat.get(key), list) for flat in objects for key in _PAGES)
    return paged or bool((nested & _SIGNS) - (keys & {"user", "place"}))


def _text(tweet: Tweet, others: dict[Id, Tweet]) -> str | None:
    long = tweet.extended_tweet or tweet.note_tweet
    text = (long and (long.full_text or long.text)) or tweet.full_text or tweet.text
    original = tweet.retweeted_status
    for reference in tweet.referenced_tweets or ():
        if reference.type == "retweeted":
            original = others.get(reference.id, reference)
    # The API cuts a retweet short; the whole text is in the tweet that it repeats.
    if original and text and text.startswith("RT @") and (whole := _text(original, {})):
        return f"{text.partition(': ')[0]}: {whole}"
    return text


def _row(tweet: Tweet, places: dict[Id, Place], others: dict[Id, Tweet]) -> tuple[Any, ...]:
    user = tweet.user or tweet.author
    if isinstance(user, User):
        user = user.id_str or user.id or user.screen_name or user.username  # type: ignore[assignment]
    geo = tweet.geo
    position = tweet.coordinates or (geo and geo.coordinates)
    lat = lon = None
    if isinstance(position, Point):
        lon, lat = position.coordinates or (None, None)
    elif isinstance(position, tuple):
        lon, lat = position
    elif isinstance(position, list) and len(position) == 2:
        lat, lon = position  # v1.1's `geo` alone puts latitude first.
    place = tweet.place or (geo and places.get(geo.place_id, geo))
    box = kind = None
    if lat is None and isinstance(place, Place) and (outline := place.bounding_box or place.geo):
        box, kind = bytes(outline.coordinates or outline.bbox), place.place_type
    return (
        *(tweet.id_str or tweet.id, tweet.author_id or user, tweet.created_at),
        *(_text(tweet, others), tweet.lang, lat, lon, box, kind),
    )


def _rows(item: Item) -> list[tuple[Any, ...]]:
    """Empty for a notice, or a page with no results."""
    found: Tweet = decode(item, _TWEET)
    tweets = found.data or found.statuses or found.results or found.tweets
    if not tweets:
        row = _row(found, {}, {})
        return [row] if any(row[3:]) or all(row[:2]) else []
    includes = found.includes or Includes()
    places = {place.id: place for place in includes.places}
    others = {tweet.id: tweet for tweet in includes.tweets}
    return [_row(one, places, others) for one in (tweets if isinstance(tweets, list) else [tweets])]


def _flat_tweets(item: Item) -> list[dict[str, Any]]:
    """Every field of an item's tweets, for `--keep`."""
    value = decode(item)
    tweets = isinstance(value, dict) and next(filter(None, map(value.get, _PAGES)), None)
    return [flatten(one) for one in (tweets if isinstance(tweets, list) else [tweets or value])]


def open_json(source: Source, encoding: str, head: bytes, asked: Sequence[str]) -> Table:
    items = JsonItems(source, encoding, head)
    first = next((found for batch in items if (found := batch()[:_SAMPLE])), [])
    objects = [flat for _, flat in each(first, read_flat, [])]
    if not objects:
        raise TweetetlError(
            f"{source.name} is empty, or starts with no JSON object that can be read."
        )
    if not _is_api(objects):
        return FlatJson(items, objects[0])
    flats = [flat for _, found in each(first, _flat_tweets, []) for flat in found]
    fields = list(dict.fromkeys(k for flat in flats for k, v in flat.items() if v is not None))
    # Scrapers rename some of the API's keys. Theirs serve where the API's are empty.
    rows, theirs = (
        [row for _, found in each(first, _rows, []) for row in found],
        match(fields, TWEETS),
    )
    roles = {
        role: name
        for at, (role, name) in enumerate(_ROLES.items())
        if role not in theirs or role.startswith("box") or any(row[at] is not None for row in rows)
    }
    # A field may be absent from these first tweets, if all that would hold it is.
    parents = {name.rpartition(".")[0] for name in fields}
    unseen = [name for name in asked if name.rpartition(".")[0] not in {"", *parents}]
    return ApiJson(items, roles, fields + unseen)


class ApiJson(Table):
    """Any field can be a column too, but costs a second and much slower decoding."""

    def __init__(self, items: JsonItems, roles: dict[str, str], fields: Sequence[str]) -> None:
        self._items, self.pieces_travel = items, not items.is_document
        self.roles, self.names = roles, list(dict.fromkeys([*roles.values(), *fields]))

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        extras = [name for name in wanted if name not in self.roles.values()]
        yield from (partial(self._parse, batch, extras) for batch in self._items)
        self._items.release()

    def _parse(self, batch: Items, extras: list[str]) -> Piece:
        def with_extras(item: Item) -> list[tuple[Any, ...]]:
            pairs = zip(_rows(item), _flat_tweets(item), strict=False)
            return [(*row, *map(flat.get, extras)) for row, flat in pairs]

        items, rows, lines = batch(), [], []
        rejects: list[Reject] = []
        for number, found in each(items, with_extras if extras else _rows, rejects):
            rows += found
            lines += [number] * len(found)
            if not found:
                rejects.append(Reject(number, "not_a_tweet", raw_text(bytes(items[number - 1]))))
        columns = dict(zip(_NAMES + extras, zip(*rows, strict=True), strict=False))

        def column(name: str) -> pa.Array:
            values = list(columns.get(name, ()))
            kind = {"lat": pa.float64(), "lon": pa.float64(), "geo.geo.bbox": pa.binary()}.get(name)
            return pa.array(values, kind) if kind and name not in extras else as_text(values)

        return Piece(taking(column), np.array(lines, np.int64), len(items), rejects)
