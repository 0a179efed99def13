"""Turn the options of each command into the steps that a runner applies."""

import math
import os
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pyarrow as pa

import tweetetl_gazetteer
from tweetetl_gazetteer import SHIPPED, load

from ..errors import TweetetlError
from ..formats.sources.decoding import read_text
from ..stages import stopwords as stoplists
from ..stages.base import Step
from ..stages.clean import Clean
from ..stages.filter import Filter
from ..stages.geocode import Geocode
from ..stages.language import Languages
from ..stages.quotas import SAME_TEXT, caps
from ..stages.shared_points import SharedPoints
from ..stages.split import Split
from ..stages.wordset import WordSet
from .places import GazetteerLike, RegionLike, open_gazetteer, open_region

When = str | date | None
Stopwords = str | os.PathLike[str] | Iterable[str] | None


def _instant(when: When, flag: str, end: bool = False) -> datetime | None:
    """With `end`, the first instant after it, so that a bare date stands for the whole day."""
    if when is None:
        return None
    written = str(when).strip()
    try:
        instant = datetime.fromisoformat(written)
        instant = instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise TweetetlError(f"{flag} takes a date such as 2016-04-14, not {written!r}.") from None
    if end and instant.year < 9999:
        instant += timedelta(days=1) if len(written) <= 10 else timedelta(microseconds=1)
    return instant


def filtering(
    lang: str = "any",
    region: RegionLike = "any",
    keep_undetermined: bool = False,
    points_only: bool = False,
    drop_retweets: bool = False,
    since: When = None,
    until: When = None,
    max_per_user: int | None = None,
    max_per_template: int | None = None,
) -> list[Step]:
    area = open_region(region)
    start, stop = _instant(since, "--since"), _instant(until, "--until", end=True)
    settings = {
        "lang": lang,
        "region": area.name if area else "any",
        "keep_undetermined": keep_undetermined,
        "points_only": points_only,
        "drop_retweets": drop_retweets,
        "since": since and str(since),
        "until": until and str(until),
        "max_per_user": max_per_user,
        "max_per_template": max_per_template,
    }
    languages = Languages.parse(lang, keep_undetermined)
    stage = Filter(languages, area, points_only, drop_retweets, start, stop, settings)
    surveys = [SharedPoints(), languages] if points_only else [languages]
    return [stage, *surveys, *caps(max_per_user, max_per_template)]


def _recorded_name(gazetteer: GazetteerLike) -> str:
    """A file that is called `england` must not pass for the shipped gazetteer."""
    if isinstance(gazetteer, os.PathLike) and os.fspath(gazetteer).lower() in SHIPPED:
        return f"./{gazetteer}"
    return os.fspath(gazetteer) if isinstance(gazetteer, str | os.PathLike) else "custom"


def geocoding(
    gazetteer: GazetteerLike,
    region: RegionLike | None,
    nearest: float,
    points_only: bool,
    keep_all: bool = False,
) -> list[Step]:
    if not 0 <= nearest < math.inf:
        raise TweetetlError(f"--nearest is a distance in km, 0 or more; not {nearest}.")
    named = open_gazetteer(gazetteer)
    area = open_region(region or named.default_region or "any")
    places = tweetetl_gazetteer.covering(named, area) if region and area else named
    settings = {
        "gazetteer": _recorded_name(gazetteer),
        "region": area.name if area else "any",
        "nearest": float(nearest),
        "points_only": points_only,
        "keep_all": keep_all,
    }
    if places is not named and places is load("world"):
        settings["gazetteer"] = "world"
    elif places is not named:
        settings["gazetteer_beyond_england"] = "world"
    stage = Geocode(places, area, nearest, points_only, keep_all, settings)
    return [stage, SharedPoints(keep_all)] if points_only else [stage]


def stop_list(stopwords: Stopwords) -> tuple[pa.Array, str | list[str]]:
    """The normalised words, and how a manifest or a model records them."""
    if stopwords is None or (isinstance(stopwords, str) and stopwords.lower() == "none"):
        return stoplists.normalise([]), "none"
    if isinstance(stopwords, str) and stopwords.lower() == "english":
        return stoplists.english(), "english"
    if isinstance(stopwords, str | os.PathLike):
        if not Path(stopwords).is_file():
            raise TweetetlError(
                f"--stopwords takes english, none or a file; {stopwords} is not one."
            )
        stopwords = [
            line for line in read_text(stopwords).splitlines() if not line.startswith("# ")
        ]
    words = stoplists.normalise(stopwords)
    return words, sorted(words.to_pylist())


def cleaning(
    lang: str, stopwords: Stopwords, keep_undetermined: bool, keep_all: bool = False
) -> list[Step]:
    words, recorded = stop_list(stopwords)
    languages = Languages.parse(lang, keep_undetermined)
    settings = {
        "lang": lang,
        "stopwords": recorded,
        "keep_undetermined": keep_undetermined,
        "keep_all": keep_all,
    }
    return [Clean(languages, WordSet(words), keep_all, settings), languages]


def splitting(split: Split) -> list[Step]:
    return [split] if split.keep_duplicates else [split, SAME_TEXT]
