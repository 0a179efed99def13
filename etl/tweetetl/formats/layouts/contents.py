"""Whether a column's values bear out a role. Each test takes a sample and a column's name."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats, floats
from ..readers.sample import Sample
from ..values import positions
from ..values.ids import ROUNDED
from ..values.numbers import numbers
from ..values.strings import FALSE, TRUE
from ..values.times import times_in_order

SAME_DAY_S = 38 * 3600  # How far a day without its time may be from a moment in it, in any zone.
_ZONED = r"(?i)^1\d{9,18}(\.\d+)?$|\d:\d\d.*(z$|utc|gmt|[+-]\d\d:?\d\d)"


def words_in(sample: Sample, name: str) -> float:
    """The mean count of words in a cell. In scripts without spaces, a character counts as one."""
    words = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\s\p{Han}\p{Hiragana}]+"
    return pc.mean(pc.count_substring_regex(sample.values(name)[:200], words)).as_py() or 0.0


def is_text(sample: Sample, name: str) -> bool:
    """Not numbers, true and false, links, lists or times."""
    other = r"(?i)^([^\pL]*|true|false|https?://\S+|[\[{(]\s*[\"'{\[].*[\]})]|<a href.*)$"
    return sample.share(name, other) < 0.5 and not is_time(sample, name)


def is_prose(sample: Sample, name: str) -> bool:
    """Text that is long and varied enough to be posts, whatever the column is called."""
    values = sample.values(name)
    varied = 2 * len(pc.unique(values)) > len(values) and 2 * len(values) > len(sample)
    return varied and words_in(sample, name) >= 4 and is_text(sample, name)


def is_exact_label(sample: Sample, name: str) -> bool:
    """Not true and false, nor numbers that a spreadsheet has rounded."""
    return not sample.share(name, ROUNDED) and sample.share(name, "(?i)^(true|false)$") < 0.5


def is_handle(sample: Sample, name: str) -> bool:
    """Handles, or numbers long enough to be accounts' ids."""
    handles = sample.share(name, r"^(@?[\w.@:-]*[a-zA-Z][\w.@:-]*|\d{5,})$") >= 0.9
    return handles and is_exact_label(sample, name) and not is_time(sample, name)


def is_display_name(sample: Sample, name: str) -> bool:
    """Names such as "Jo Bloggs", which no handle or id looks like."""
    return sample.share(name, r"\S\s+\S") > 0.1


def times(cells: pa.Array) -> Floats:
    """Seconds since 1970, or NaN. An ambiguous date is read in whichever order it can be."""
    found = [times_in_order(cells, None, order) for order in ("dmy", "mdy")]
    return floats(pc.coalesce(*found).cast(pa.int64()).cast(pa.float64(), safe=False)) / 1e6


def is_time(sample: Sample, name: str) -> bool:
    if sample.share(name, r"^.{0,25}\d\d.{0,45}$") < 0.5:
        return False
    return bool(np.mean(~np.isnan(times(sample.values(name)[:20]))) > 0.5)


def has_clock(sample: Sample, name: str) -> bool:
    """Whether most of a column's dates give a time of day too, other than midnight."""
    clocks = np.nan_to_num(times(sample.values(name)[:20])) % 86400
    return bool(2 * np.count_nonzero(clocks) > len(clocks))


def has_zone(sample: Sample, name: str) -> bool:
    """Whether a column's times are known to be UTC, or say how far from it they are."""
    return bool(re.search("(?i)utc|gmt", name)) or sample.share(name, _ZONED) > 0.5


def is_clock(sample: Sample, name: str) -> bool:
    """A time of day with no date, or with the one that a spreadsheet gives it."""
    return (
        sample.share(name, r"^(\d{1,6}|\d\d?[:.,h].{0,20}|\d\d? ?[aApP].*|1(899|900|970)-.*)$")
        > 0.5
    )


def is_language(sample: Sample, name: str) -> bool:
    return sample.share(name, r"^[\[(]?[\"']?\pL{2}") > 0.5


def is_axis(sample: Sample, name: str) -> bool:
    """Degrees, some with decimals. Latitudes past 90 pass, to be reported as swapped."""
    found = numbers(sample.values(name))[0]
    return bool(np.mean(np.abs(found) <= 180) > 0.5 and (np.nan_to_num(found) % 1).any())


def is_position(sample: Sample, name: str) -> bool:
    """Pairs, points or boxes in degrees, some with decimals."""
    if not sample.share(name, r"\d[.,°].*\d|^0[01]0"):
        return False
    found = positions.extents(sample.values(name)[:200])
    degrees = np.concatenate([found.first, found.second])[:, found.given]
    enough = found.given.sum() > found.unreadable.sum()
    return bool(enough and np.mean(np.abs(degrees) <= 180) > 0.5 and (degrees % 1).any())


def is_name(sample: Sample, name: str) -> bool:
    """Words, as of a place."""
    return sample.share(name, r"\pL\pL") > 0.5 and not is_position(sample, name)


def is_truth(sample: Sample, name: str) -> bool:
    return sample.share(name, f"(?i)^({'|'.join(TRUE + FALSE)})$") == 1


def is_link(sample: Sample, name: str) -> bool:
    return sample.share(name, "/") > 0.5


Test = Callable[[Sample, str], bool]

# For each role: the test for a column with one of its names, and for one that only hints at it.
TESTS: dict[str, tuple[Test, Test]] = {
    "text": (is_text, is_prose),
    "id": (is_exact_label, is_exact_label),
    "user": (is_exact_label, is_handle),
    "created_at": (is_time, is_time),
    "hour": (is_clock, is_clock),
    "lang": (is_language, is_language),
    **dict.fromkeys(["lat", "lon", "place_lat", "place_lon"], (is_axis, is_axis)),
    **dict.fromkeys(["point", "box"], (is_position, is_position)),
    **dict.fromkeys(["place_type", "user_location", "user_timezone", "city"], (is_name, is_name)),
    "repost": (is_truth, is_truth),
    "url": (is_link, is_link),
}
