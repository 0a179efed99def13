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
from .json_records import FlatJson, Items, JsonItems, as_text, decode, each, flatten, read_flat
from .sources import Source
from .tables import Piece, Reject, Table, Work, raw_text, taking

Id = str | int | float | None
_NAMES = [
    "id",
    "user",
    "created_at",
    "text",
    "lang",
    "lat",
    "lon",
    "geo.geo.bbox",
    "geo.place_type",
]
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
    coordinates: Point | None = None
    geo: Place | None = None
    place: Place | str | None = None
    retweeted_status: "Tweet | None" = None
    referenced_tweets: "list[Tweet] | None" = None
    type: str | None = None
    data: "Tweet | list[Tweet] | None" = None
    statuses: "list[Tweet] | None" = None
    includes: Includes | None = None


_TWEET = msgspec.json.Decoder(Tweet, strict=False)


def _is_api(objects: Sequence[dict[str, Any]]) -> bool:
    """Objects with the API's keys, unless they were made into flat rows with their own position."""
    keys = {key for flat in objects for key in flat}
    nested = {key.partition(".")[0] for key in keys}
    if {"lat", "lon"} <= set(match(keys, TWEETS)):
        return False
    return bool((nested & _SIGNS) - (keys & {"user", "place"}))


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


def _rows(item: bytes | msgspec.Raw) -> list[tuple[Any, ...]]:
    """Empty for a notice, or a page with no results."""
    found: Tweet = decode(item, _TWEET)
    tweets = found.data or found.statuses
    if not tweets:
        row = _row(found, {}, {})
        return [row] if any(row[3:]) else []
    includes = found.includes or Includes()
    places = {place.id: place for place in includes.places}
    others = {tweet.id: tweet for tweet in includes.tweets}
    return [_row(one, places, others) for one in (tweets if isinstance(tweets, list) else [tweets])]


def _flat_tweets(item: bytes | msgspec.Raw) -> list[dict[str, Any]]:
    """Every field of an item's tweets, for `--keep`."""
    value = decode(item)
    tweets = isinstance(value, dict) and (value.get("data") or value.get("statuses"))
    return [flatten(one) for one in (tweets if isinstance(tweets, list) else [tweets or value])]


def open_json(source: Source, encoding: str, head: bytes, keep: Sequence[str]) -> Table:
    items = JsonItems(source, encoding, head)
    first = next((found for batch in items if (found := batch()[:_SAMPLE])), [])
    objects = [flat for _, flat in each(first, read_flat, [])]
    if not objects:
        raise TweetetlError(
            f"{source.name} is empty, or starts with no JSON object that can be read."
        )
    if not _is_api(objects):
        return FlatJson(items, objects[0])
    # A field that is to be kept may be absent from these first tweets, so any dotted path will do.
    fields = {key for _, flats in each(first, _flat_tweets, []) for flat in flats for key in flat}
    return ApiJson(items, [name for name in keep if name in fields or "." in name])


class ApiJson(Table):
    def __init__(self, items: JsonItems, extras: Sequence[str]) -> None:
        self._items, self.pieces_travel = items, not items.is_document
        self.names = list(dict.fromkeys([*_NAMES, *extras]))

    def pieces(self, wanted: Sequence[str]) -> Iterator[Work]:
        extras = [name for name in wanted if name not in _NAMES]
        yield from (partial(self._parse, batch, extras) for batch in self._items)
        self._items.release()

    def _parse(self, batch: Items, extras: list[str]) -> Piece:
        def with_extras(item: bytes | msgspec.Raw) -> list[tuple[Any, ...]]:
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
            return pa.array(values, kind) if kind else as_text(values)

        return Piece(taking(column), np.array(lines, np.int64), len(items), rejects)
