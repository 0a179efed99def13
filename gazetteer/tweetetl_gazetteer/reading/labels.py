"""Find which properties of some features hold their codes and their names."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..errors import GazetteerError

# For each publisher's files: a pattern for the code's property, and the names that go with it.
_PUBLISHED = {
    r"(\w+)cd": r"\1nm",  # ONS: LAD21CD and LAD21NM.
    r"geoid(\d*)": r"name\1 namelsad\1 zcta5ce\1",  # US Census Bureau.
    r"geo_id": "name",
    r"nuts_id": "nuts_name name_latn",  # Eurostat.
    r"gisco_id": "lau_name",
    r"(urau|fua)_code": r"\1_name",
    r"comm_id": "comm_name",
    r"cntr_id": "name_engl cntr_name",
    r"adm1_code": "name",  # Natural Earth.
    r"adm0_a3": "name admin",
    r"gu_a3": "geounit",
    r"su_a3": "subunit",
    r"iso_a3": "name admin",
    r"gid_(\d)": r"name_\1 country",  # GADM.
    r"shapeid": "shapename",  # geoBoundaries.
}
_COMMON = {
    r"(\w*)code": r"\1name \1label area name",
    r"fips": "name",
}
_LAST_RESORT = {r"id": "name"}  # Often just a feature's number.


def codes_and_names(
    features: Sequence[Mapping[str, Any]], code: str | None, name: str | None, where: str
) -> list[tuple[str, str]]:
    """Each feature's code and name as text, given its properties. With no name, the code serves.

    `code` and `name` are the properties to use, or None to find them.
    """
    offered = {key.lower(): key for properties in features for key in properties}

    def refusal(problem: str, *flags: str) -> GazetteerError:
        choices = ", ".join(offered.values()) or "one that you add"
        return GazetteerError(f"{where} {problem}. Choose {' and '.join(flags)} from: {choices}")

    @cache
    def column(key: str) -> list[str]:
        return [_text(properties.get(offered[key])) for properties in features]

    for given, flag in ((code, "--code-property"), (name, "--name-property")):
        if given is not None and given.lower() not in offered:
            raise refusal(f"has no property {given!r}", flag)
    partners = _partners(list(offered))
    name = name and name.lower()
    if code is None:
        beside_name = [key for key, found in partners.items() if found.name == name]
        candidates = {key: partners[key] for key in (name and beside_name) or partners}
        lone_name = name or "name"
        code = _finest(candidates, {key: set(column(key)) - {""} for key in candidates})
        if not code and not any(map(any, map(column, candidates))) and lone_name in offered:
            code = lone_name
        if not code:
            raise refusal(
                "does not show which property is the code", "--code-property", "--name-property"
            )
    code = code.lower()
    if missing := column(code).count(""):
        raise refusal(f"has no {offered[code]} for {missing:,} of its features", "--code-property")
    name = name or (partners[code].name if code in partners else "name")
    names = column(name if name in offered else code)
    return [(one, other or one) for one, other in zip(column(code), names, strict=True)]


class _Candidate(NamedTuple):
    """A property that looks like a code: its pattern's rank, and the property with its names."""

    rank: int
    name: str | None


def _partners(keys: list[str]) -> dict[str, _Candidate]:
    """The properties that look like codes. Common spellings count only if no publisher's does."""
    for patterns in (_PUBLISHED, _COMMON, _LAST_RESORT):
        found = {
            key: _Candidate(rank, next((n for n in match.expand(names).split() if n in keys), None))
            for rank, (pattern, names) in enumerate(patterns.items())
            for key in keys
            if (match := re.fullmatch(pattern, key))
        }
        if found:
            return found
    return {}


def _finest(candidates: Mapping[str, _Candidate], values: Mapping[str, set[str]]) -> str | None:
    """The code with most values, as a file may also give each area's parents. None on a tie."""
    merits = {key: (len(values[key]), -one.rank) for key, one in candidates.items() if values[key]}
    best = [key for key, merit in merits.items() if merit == max(merits.values())]
    return best[0] if len(best) == 1 else None


def _text(value: object) -> str:
    if value is None or value != value:  # NaN is not equal to itself.
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
