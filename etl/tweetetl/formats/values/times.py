"""Dates and times in any common spelling, as UTC.

Arrow reads ISO times, and Twitter's. Any other cell is cut into a day, a clock and a zone:
dateutil reads each distinct day, and the clocks are plain arithmetic.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Flags, Floats, Ints, flags, floats, lengths, map_distinct
from ...records import STRING, TIMESTAMP
from .ids import times_in
from .strings import codes, labels
from .zones import seconds_ahead

# Given a date such as 03/04/2016, says whether it is "dmy", "mdy" or "ymd".
Order = Callable[[str], str]

_DAY = 86400
_EPOCH = date(1970, 1, 1)
# Python has no dates beyond these, and an offset from UTC can carry a time past them.
_EARLIEST, _LATEST = ((day - _EPOCH).days * _DAY * 10**6 for day in (date.min, date.max))
_EXCEL_EPOCH = 25569
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_CLOCK = (
    r"(?i)^(?P<before>|.*?[^\d:+\-])(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?:\pZ?(?P<half>[ap])\.?m\b\.?)?"
    r"|\pZ?(?P<bare_half>[ap])\.?m\b\.?)(?P<after>.*)$"
)
# What follows a clock, up to the rest of the date. A month or a weekday is not a zone.
_ZONE = (
    r"(?i)(?:\s*(?:(?!(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat"
    r"|sun|on)[a-z]*\b(?!/))[a-z][a-z_/]*|[+-]\d[\d:]*|\(.*\)|\[.*\]))*"
)
_UNIX = r"^1\d{9}(\d{3}){0,3}(\.\d+)?$"
_COMPACT = r"[12]\d{7}|20\d{10}(\d\d)?"  # 201604141030 is not Unix time.
_NUMERIC = r"(?P<first>\d\d?)(?P<mark>[/.\- ])(?P<second>\d\d?)[/.\- ](?P<third>\d{4}|\d\d)"


def timestamps(
    days: pa.Array, hours: pa.Array | None, zones: pa.Array | None, order: Order
) -> tuple[pa.Array, Flags]:
    """The times in UTC, and which cells held something that is not a time.

    `hours` serve days that have no time of their own. `zones` serve times that name none, which
    are otherwise taken to be UTC. `order` is called only if a date such as 03/04/2016 turns up.
    """
    typed = pa.types.is_timestamp(days.type) or pa.types.is_date(days.type)
    cells = days if typed and hours is None and zones is None else labels(days)
    times = None
    if zones is None:
        joined = cells if hours is None else pc.binary_join_element_wise(cells, labels(hours), " ")
        joined = _twitters_as_iso(joined)
        times = _iso(joined) if joined.null_count == cells.null_count else None
    if times is not None:
        micros, known = times.fill_null(0).to_numpy(), flags(times.is_valid())
        written = known
    else:
        cells = codes(cells)
        found = _micros(cells if hours is None else _with_hours(cells, hours), zones, order)
        known, written = ~np.isnan(found), flags(cells.is_valid())
        micros = np.rint(np.nan_to_num(found)).astype(np.int64)
    known = known & (micros >= _EARLIEST) & (micros < _LATEST)
    return pa.array(micros, TIMESTAMP, mask=~known), written & ~known


def times_in_order(days: pa.Array, hours: pa.Array | None, order: str) -> pa.Array:
    """The times alone, if any date such as 03/04/2016 is in the given order."""
    return timestamps(days, hours, None, lambda day: order)[0]


def _twitters_as_iso(cells: pa.Array) -> pa.Array:
    """Rewrite `Thu Apr 14 15:20:00 +0000 2016` as ISO 8601, if every cell is that wide.

    Other spellings of that width give null.
    """
    if cells.type != STRING or not np.isin(lengths(cells), (0, 30)).all():
        return cells
    spans = ((4, 7), (8, 10), (11, 19), (20, 25), (26, 30))
    month, day, clock, zone, year = (pc.utf8_slice_codeunits(cells, *span) for span in spans)
    numbers = pa.array([f"-{number:02}-" for number in range(1, 13)])
    month = numbers.take(pc.index_in(month, pa.array(_MONTHS.split())))
    return pc.binary_join_element_wise(year, month, day, " ", clock, zone, "")


def _iso(column: pa.Array) -> "pa.Array | None":
    """Microseconds since 1970, if Arrow can read every value by itself."""
    for kind in (pa.timestamp("us"), TIMESTAMP):
        with suppress(pa.ArrowInvalid):
            column[:8].cast(kind, safe=False)  # A few first, since a cast that fails is slow.
            return column.cast(kind, safe=False).cast(pa.int64())
    return None


def _with_hours(days: pa.Array, hours: pa.Array) -> pa.Array:
    """Each day with its hour after it, unless the day has a time other than midnight."""
    hours = map_distinct(codes(hours), _as_clock, STRING)
    bare = pc.replace_substring_regex(days, r"[ T]00?:00(:00(\.0+)?)?(Z|\+00:?00)?$", "")
    timed = pc.match_substring_regex(bare, r":|^\d{9}|^\d+[.,]\d+$")
    return pc.if_else(timed, days, pc.coalesce(pc.binary_join_element_wise(bare, hours, " "), days))


def _as_clock(cell: str) -> str:
    """Rewrite 1800, 18h00, 18, and a spreadsheet's 0.75 and "1899-12-30 18:00", all as 18:00."""
    if re.fullmatch(r"0[.,](\d|\d\d\d+|25|75)", cell):
        seconds = round(float(cell.replace(",", ".")) * _DAY)
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if found := re.fullmatch(r"(\d\d?)(?:[.h]?(\d\d)(?:\.?(\d\d))?)?", cell):
        return f"{found[1]}:{found[2] or '00'}:{found[3] or '00'}"
    return re.sub(r"^\d{4}-\d\d-\d\d[ T]", "", cell)


def _micros(cells: pa.Array, zones: pa.Array | None, order: Order) -> Floats:
    """Microseconds since 1970, or NaN."""
    with suppress(pa.ArrowInvalid):
        cells[:8].cast(pa.float64())
        numbers = floats(cells.cast(pa.float64()))
        if pc.all(pc.match_substring_regex(cells, _UNIX)).as_py():
            return _unix_seconds(numbers) * 1e6

    before, hour, minute, second, half, bare_half, after = pc.extract_regex(cells, _CLOCK).flatten()
    rest = pc.coalesce(pc.binary_join_element_wise(before, after, "\0"), cells).dictionary_encode()
    parts = [_day_and_zone(cell) for cell in rest.dictionary.to_pylist()]
    days, named = (pa.array([p[at] for p in parts], STRING).take(rest.indices) for at in (0, 1))
    local = floats(map_distinct(days, partial(_midnight, order=order), pa.float64()))
    local = local + _clock(hour, minute, second, pc.binary_join_element_wise(half, bare_half, ""))
    if zones is not None:  # Unix time is UTC, wherever it was recorded.
        unix = pc.match_substring_regex(cells, _UNIX)
        named = pc.coalesce(named, pc.if_else(unix, None, codes(zones)))
    return np.rint((local - _offsets(named, local)) * 1e6)


def _clock(hour: pa.Array, minute: pa.Array, second: pa.Array, half: pa.Array) -> Floats:
    """Seconds since midnight: 0 where there is no clock, and NaN where it is impossible."""

    def part(digits: pa.Array) -> Floats:
        padded = pc.ascii_lpad(pc.replace_substring(digits.fill_null(""), ",", "."), 1, "0")
        return floats(padded.cast(pa.float64()))

    hours, minutes, seconds = part(hour), part(minute), part(second)
    morning, afternoon = (flags(pc.equal(pc.ascii_lower(half), letter)) for letter in "ap")
    hours = np.where(morning | afternoon, hours % 12 + 12 * afternoon, hours)
    possible = (hours <= 24) & (minutes < 60) & (seconds < 61)
    return np.where(possible, hours * 3600 + minutes * 60 + seconds, np.nan)


def _offsets(zones: pa.Array, local: Floats) -> Floats:
    """Each time's seconds ahead of UTC, or NaN. A zone's name may mean another at each hour."""
    coded, ahead = zones.fill_null("").dictionary_encode(), np.zeros(len(local))
    which = coded.indices.to_numpy()
    for number, zone in enumerate(coded.dictionary.to_pylist()):
        rows: Ints = np.flatnonzero((which == number) & ~np.isnan(local))
        fixed = bool(re.search(r"(?i)\d|^(z|utc|gmt|)$", zone))
        hours, back = np.unique(local[rows] // 3600 * (not fixed), return_inverse=True)
        ahead[rows] = np.array([seconds_ahead(zone, int(hour)) for hour in hours], float)[back]
    return ahead


def _day_and_zone(rest: str) -> tuple[str, str | None]:
    """Return the date and the time zone in a cell whose time of day was replaced by a NUL."""
    before, _, after = rest.partition("\0")
    zone = re.match(_ZONE, after)
    assert zone
    day = re.sub(r"(?i)(?<=\d)t$|\bat\s*$", "", before) + " " + after[zone.end() :]
    return day.replace("·", " ").strip(" ,-_"), zone[0].strip() or None


def _midnight(day: str, order: Order) -> float | None:
    """Seconds since 1970 of a date, or of a whole time that is written as one number."""
    if found := re.fullmatch(_NUMERIC, day):
        alike = found["first"] == found["second"] and "ymd" not in _orders_of(day)
        return _parsed(day, "dmy" if alike else order(day))
    if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d\d?)?", day) and not re.fullmatch(_COMPACT, day):
        value = float(day.replace(",", "."))
        if 30_000 < value < 70_000:  # A spreadsheet's count of days.
            return round((value - _EXCEL_EPOCH) * _DAY)
        return float(_unix_seconds(np.array(value)))
    return _parsed(day, "ymd" if re.match(r"\d{4}", day) else "dmy")


def _unix_seconds(numbers: Floats) -> Floats:
    """From Unix time in seconds down to nanoseconds, between 1973 and 2128. Otherwise NaN."""
    with np.errstate(all="ignore"):
        seconds = numbers / 1000 ** np.clip((np.log10(numbers) - 8) // 3, 0, 3)
    return np.where((seconds > 1e8) & (seconds < 5e9), seconds, np.nan)


@lru_cache(maxsize=1 << 16)
def _parsed(day: str, order: str) -> float | None:
    """Return a date as seconds since 1970, or None unless it has a year, a month and a day."""
    from dateutil import parser

    if found := re.fullmatch(_NUMERIC, day):  # dateutil would try another order if this one fails.
        part = dict(zip(order, map(int, found.group("first", "second", "third")), strict=True))
        year = part["y"] + (part["y"] < 100) * (2000 if part["y"] < 70 else 1900)
        day, order = f"{year}-{part['m']:02}-{part['d']:02}", "ymd"
    with suppress(ValueError, OverflowError, ArithmeticError):
        read = partial(parser.parse, day[:80], dayfirst=order == "dmy", ignoretz=True)
        time = read(default=datetime(2000, 1, 1))
        if time == read(default=datetime(2004, 3, 3)):
            return (time - datetime(1970, 1, 1)).total_seconds()
    return None


def _orders_of(day: str) -> set[str]:
    """The orders in which a date such as 03/04/2016 or 16-04-14 could have been written."""
    found = re.fullmatch(_NUMERIC, day)
    assert found
    first, second, third = map(int, found.group("first", "second", "third"))
    latest = date.today().year % 100
    short = found["mark"] == "-" and len(found["third"]) == 2  # Only then may the year be first.
    fits = {
        "dmy": 0 < first <= 31 and 0 < second <= 12 and not (short and latest < third < 70),
        "mdy": 0 < first <= 12 and 0 < second <= 31 and not (short and latest < third < 70),
        "ymd": short and first <= latest and 0 < second <= 12 and 0 < third <= 31,
    }
    return {order for order, fit in fits.items() if fit}


def orders_possible(column: pa.Array) -> set[str]:
    """The orders that fit every date in a column, as only "dmy" fits 14/04/2016."""
    found = pc.extract_regex(pc.unique(labels(column)), rf"(?:^|[ ,])(?P<day>{_NUMERIC})(?:\D|$)")
    days = pc.unique(found.drop_null().field("day")).to_pylist()
    return {"dmy", "mdy", "ymd"}.intersection(*filter(None, map(_orders_of, days)))


def zone_errors(times: pa.Array, tweet_ids: pa.Array) -> Floats:
    """How many seconds each time is ahead of the one in its tweet's id, if a zone explains that.

    Otherwise NaN. A time may lack its seconds.
    """
    gaps = pc.subtract(times.cast(pa.int64()), times_in(tweet_ids))
    seconds = floats(gaps.cast(pa.float64(), safe=False)) / 1e6
    ahead = np.rint(seconds / 900) * 900
    return np.where((np.abs(seconds - ahead) <= 61) & (np.abs(ahead) <= 14 * 3600), ahead, np.nan)
