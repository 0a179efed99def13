"""Find which properties of some features hold their codes and their names."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..errors import GazetteerError

# For each publisher's files: a pattern for the code's property, and the names that go with it.
_CODES = {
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
    r"(\w*)code": r"\1name \1label area name",  # Anyone.
    r"fips": "name",
}


def codes_and_names(
    features: Sequence[Mapping[str, Any]], code: str | None, name: str | None, where: str
) -> list[tuple[str, str]]:
    """Each feature's code and name as text, given its properties. With no name, the code serves.

    `code` and `name` are the properties to use, or None to find them.
    """
    offered = {key.lower(): key for properties in features for key in properties}

    def refusal(problem: str, flags: str = "--code-property and --name-property") -> GazetteerError:
        choices = ", ".join(offered.values()) or "one that you add"
        return GazetteerError(f"{where} {problem}. Choose {flags} from: {choices}")

    @cache
    def column(key: str) -> list[str]:
        return [_text(properties.get(offered[key])) for properties in features]

    for given, flag in ((code, "--code-property"), (name, "--name-property")):
        if given is not None and given.lower() not in offered:
            raise refusal(f"has no property {given!r}", flag)
    is_guess, name = code is None, name and name.lower()
    candidates = _candidates([key for key in offered if any(column(key))], name)
    code = code.lower() if code else _finest(candidates, column)
    if not code:
        raise refusal("does not show which property is the code")
    if missing := column(code).count(""):
        raise refusal(f"has no {offered[code]} for {missing:,} of its features", "--code-property")
    name = name or (candidates[code].name if code in candidates else "name")
    names = column(name if name in offered else code)
    labels = [(one, other or one) for one, other in zip(column(code), names, strict=True)]
    if is_guess and len(set(labels)) > len(set(column(code))):
        raise refusal(f"has areas of different names with the same {offered[code]}")
    return labels


class _Candidate(NamedTuple):
    """A property that looks like a code: its pattern's rank, and the property with its names."""

    rank: int
    name: str | None


def _candidates(keys: list[str], name: str | None) -> dict[str, _Candidate]:
    """The properties that look like codes: those that go with `name`, if any do.

    Failing all, a feature's `id` will do, or else its name.
    """
    for patterns in (_CODES, {"id": "name"}, {re.escape(name or "name"): ""}):
        found = {
            key: _Candidate(rank, next((n for n in match.expand(names).split() if n in keys), None))
            for rank, (pattern, names) in reversed([*enumerate(patterns.items())])
            for key in keys
            if (match := re.fullmatch(pattern, key))
        }
        if found:
            return {key: one for key, one in found.items() if name and one.name == name} or found
    return {}


def _finest(candidates: Mapping[str, _Candidate], column: Callable[[str], list[str]]) -> str | None:
    """The code with most values, as a file may also give each area's parents. None on a tie."""
    merits = {key: (len(set(column(key)) - {""}), -one.rank) for key, one in candidates.items()}
    best = [key for key, merit in merits.items() if merit == max(merits.values())]
    return best[0] if len(best) == 1 else None


def _text(value: object) -> str:
    if value is None or value != value:  # NaN is not equal to itself.
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
