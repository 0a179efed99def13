"""Drop rows by date, retweet, region and language. Labels nothing."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import Region

from ..arrays import Flags, flags
from ..errors import TweetetlError
from ..options import Settings, pick
from ..options.pipeline import Filtering
from ..records import TIMESTAMP, Batch
from .base import Step
from .language import Languages
from .places import open_region
from .position import faults, points, tally_swaps
from .quotas import caps
from .shared_points import SharedPoints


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
            reasons["outside_region"] = ~inside
        return self.languages(batch.drop(**reasons))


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
