"""Drop rows by date, retweet, region and language. Labels nothing."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import Region, countries, load_region

from ..arrays import Flags, flags
from ..errors import TweetetlError
from ..options import Settings, pick
from ..options.pipeline import Filtering
from ..records import TIMESTAMP, Batch
from .base import Step
from .language import Languages
from .places import open_region
from .position import faults, has_level, points, tally_swaps
from .quotas import caps
from .shared_points import SharedPoints

_CAPITALS_OF_THE_NATIONS = [51.51, 55.95, 51.48, 54.60], [-0.13, -3.19, -3.18, -5.93]


@dataclass(frozen=True)
class Filter:
    """`settings` has every option of `filter`. The other fields are some of them, parsed."""

    languages: Languages
    region: Region | None
    since: datetime | None
    before: datetime | None
    settings: dict[str, Any]
    name = "filter"

    @property
    def needs(self) -> tuple[str, ...]:
        wanted = {
            "lat": self.region or self.settings["points_only"],
            "text": self.settings["drop_retweets"],
            "created_at": self.since or self.before,
        }
        return tuple(column for column, needed in wanted.items() if needed)

    def __call__(self, batch: Batch) -> Batch:
        rows = batch.rows
        reasons: dict[str, Flags] = {}
        if self.since or self.before:
            reasons["no_date"] = flags(rows["created_at"].is_null())
        for reason, compare, limit in [
            ("too_early", pc.less, self.since),
            ("too_late", pc.greater_equal, self.before),
        ]:
            if limit:
                reasons[reason] = flags(compare(rows["created_at"], pa.scalar(limit, TIMESTAMP)))
        if self.settings["drop_retweets"]:
            reasons["retweet"] = flags(pc.match_substring_regex(rows["text"], r"(?i)^\s*RT:?\s*@"))
            if "repost" in rows.schema.names:
                reasons["retweet"] = reasons["retweet"] | flags(rows["repost"])
        if "lat" in self.needs:
            reasons |= faults(rows, self.settings["points_only"])
        if self.region:
            inside = self.region.contains(*points(rows))
            batch = tally_swaps(batch, inside, self.region.contains)
            reasons["location_too_coarse"] = _may_straddle(rows, self.region)
            reasons["outside_region"] = ~inside
        return self.languages(batch.drop(**reasons))


def _may_straddle(rows: pa.RecordBatch, region: Region) -> Flags:
    """The rows that `locate` placed only in an area which may lie on both sides of the border."""
    if not (coarse := has_level(rows, "region", "country")).any():
        return coarse
    if not any(region.name == name for name, _ in countries().regions.values()):
        return coarse  # Any area may cross the edge of a user's own polygons.
    # A named region is whole countries, except that it may be only some of the UK's nations.
    has_nation = region.contains(*_CAPITALS_OF_THE_NATIONS)
    is_part_of_the_uk = has_nation.any() and not has_nation.all()
    in_the_uk = load_region("UK").contains(*points(rows))
    return has_level(rows, "country") & in_the_uk & is_part_of_the_uk


def filter_steps(settings: Settings) -> list[Step]:
    """The steps of `filter`, from the values of its options."""
    region, since, until = open_region(settings["region"]), settings["since"], settings["until"]
    recorded = pick(settings, Filtering) | {"region": region.name if region else "any"}
    recorded |= {"since": since and str(since), "until": until and str(until)}
    languages = Languages.parse(settings["lang"], settings["keep_undetermined"])
    start, stop = _instant(since, "--since"), _instant(until, "--until", end=True)
    surveys = [SharedPoints(), languages] if settings["points_only"] else [languages]
    return [Filter(languages, region, start, stop, recorded), *surveys, *caps(settings)]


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
