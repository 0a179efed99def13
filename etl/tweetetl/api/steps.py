"""Turn the options of each command into the steps that a runner applies."""

import os
from datetime import UTC, date, datetime, timedelta

import tweetetl_gazetteer
from tweetetl_gazetteer import SHIPPED, load

from ..errors import TweetetlError
from ..options import Settings, pick
from ..options.pipeline import Filtering, Geocoding, KeepAll, Language
from ..options.types import GazetteerLike
from ..stages.base import Step
from ..stages.clean import Clean
from ..stages.filter import Filter
from ..stages.geocode import Geocode
from ..stages.language import Languages
from ..stages.places import open_gazetteer, open_region
from ..stages.quotas import caps
from ..stages.shared_points import SharedPoints
from ..stages.stopwords import stop_list
from ..stages.wordset import WordSet


def _instant(when: str | date | None, flag: str, end: bool = False) -> datetime | None:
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


def filter_steps(settings: Settings) -> list[Step]:
    """The steps of `filter`, from the values of its options."""
    region, since, until = open_region(settings["region"]), settings["since"], settings["until"]
    recorded = pick(settings, Filtering) | {"region": region.name if region else "any"}
    recorded |= {"since": since and str(since), "until": until and str(until)}
    languages = Languages.parse(settings["lang"], settings["keep_undetermined"])
    start, stop = _instant(since, "--since"), _instant(until, "--until", end=True)
    points_only, retweets = settings["points_only"], settings["drop_retweets"]
    stage = Filter(languages, region, points_only, retweets, start, stop, recorded)
    surveys = [SharedPoints(), languages] if points_only else [languages]
    return [stage, *surveys, *caps(settings)]


def _recorded_name(gazetteer: GazetteerLike) -> str:
    """A file that is called `england` must not pass for the shipped gazetteer."""
    if isinstance(gazetteer, os.PathLike) and os.fspath(gazetteer).lower() in SHIPPED:
        return f"./{gazetteer}"
    return os.fspath(gazetteer) if isinstance(gazetteer, str | os.PathLike) else "custom"


def geocode_steps(settings: Settings) -> list[Step]:
    """The steps of `geocode`, from the values of its options."""
    named, nearest = open_gazetteer(settings["gazetteer"]), float(settings["nearest"])
    region = open_region(settings["region"] or named.default_region or "any")
    places = tweetetl_gazetteer.covering(named, region) if settings["region"] and region else named
    recorded = pick(settings, Geocoding, KeepAll) | {"nearest": nearest}
    recorded["gazetteer"] = _recorded_name(settings["gazetteer"])
    recorded["region"] = region.name if region else "any"
    if places is not named:
        recorded["gazetteer" if places is load("world") else "gazetteer_beyond_england"] = "world"
    points_only, keep_all = settings["points_only"], settings["keep_all"]
    stage = Geocode(places, region, nearest, points_only, keep_all, recorded)
    return [stage, SharedPoints(keep_all)] if points_only else [stage]


def clean_steps(settings: Settings) -> list[Step]:
    """The steps of `clean`, from the values of its options."""
    words, listed = stop_list(settings["stopwords"])
    languages = Languages.parse(settings["lang"], settings["keep_undetermined"])
    recorded = pick(settings, Language, KeepAll) | {"stopwords": listed}
    return [Clean(languages, WordSet(words), settings["keep_all"], recorded), languages]
