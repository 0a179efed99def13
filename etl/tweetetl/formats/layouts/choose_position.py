"""Which columns hold positions: one for each axis, or whole points and places' boxes."""

from collections.abc import Sequence

import numpy as np

from ..readers.sample import Sample
from ..values.numbers import numbers
from ..values.positions import extents, order_shown
from .candidates import Candidate, Evidence
from .chooser import Chooser
from .contents import is_position, words_in
from .roles import ROLES

_SAME_PLACE_DEGREES = 1.0


def choose_axis(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the latitude or longitude column by name alone, so that bad cells get counted."""

    def agree(first: str, second: str) -> bool:
        one, other = (numbers(chooser.sample.cells(name))[0] for name in (first, second))
        return not (np.abs(one - other) > 0.001).any()

    of_place = ROLES[f"place_{role}"]
    own = [one for one in found if of_place.tier(chooser.candidates.short(one.name)) is None]
    own.sort(key=lambda one: one.evidence == Evidence.EMPTY or not one.is_named)
    if own:
        chooser.take_unless_tied(role, own, agree)


def choose_points(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose every column of points that does not contradict a better one: each may be sparse."""
    choices = chooser.choices
    found = [one for one in found if not ROLES["box"].is_hinted_at(one.name)] or _unnamed(chooser)
    for one in _outermost_first(found):
        if not _may_serve(chooser, role, one):
            _warn_if_projected(chooser, one)
            continue
        rivals = [n for n in choices.columns("lat", role) if _contradicts(chooser, one.name, n)]
        if not rivals:
            chooser.take(role, one, choices.reasons.get(role))
        elif any(other.name == rivals[0] and other.is_equal_to(one) for other in found):
            chooser.report_tie(role, rivals[0], one.name)
        else:
            choices.warn_of(one.name, role)


def _warn_if_projected(chooser: Chooser, one: Candidate) -> None:
    if one.evidence == Evidence.DOES_NOT_FIT and "." not in chooser.candidates.short(one.name):
        found = extents(chooser.sample.values(one.name))
        if found.given.any() and (np.abs(found.first[0][found.given]) > 1000).all():
            chooser.choices.warnings.append(
                f"The positions in {one.name!r} are not in degrees. Save them as EPSG:4326."
            )


def choose_boxes(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    for one in _outermost_first(found):
        if _may_serve(chooser, role, one):
            chooser.take(role, one, chooser.choices.reasons.get(role))


def _outermost_first(found: Sequence[Candidate]) -> list[Candidate]:
    return sorted(found, key=lambda one: one.name.count("."))


def _may_serve(chooser: Chooser, role: str, one: Candidate) -> bool:
    """Whether it holds positions or nothing, and no part of it is in use already."""
    if one.evidence == Evidence.DOES_NOT_FIT and not _is_blank(chooser.sample, one.name):
        return False
    return not _overlaps(one.name, chooser.choices.columns("lat", "place_lat", role))


def _overlaps(name: str, others: Sequence[str]) -> bool:
    """Whether a path leads into one of the others, or one of them into it."""
    return any(name.startswith(f"{other}.") or other.startswith(f"{name}.") for other in others)


def _is_blank(sample: Sample, name: str) -> bool:
    """Whether a column has no position at all, as with R's c(NA, NA) or null coordinates."""
    found = extents(sample.values(name))
    return not (found.given | found.unreadable).any()


def _unnamed(chooser: Chooser) -> list[Candidate]:
    """Where no name suggests a position, the columns whose contents leave no doubt."""
    if chooser.choices.columns("lat", "point"):
        return []
    names = [
        name
        for name in chooser.free_for("point")
        if not ROLES["box"].is_hinted_at(name) and "." not in chooser.candidates.short(name)
    ]
    if not chooser.sample.table.has_any_path:
        chooser.sample.look_further(names)
    return [
        Candidate.by_contents(name) for name in names if _is_surely_position(chooser.sample, name)
    ]


def _is_surely_position(sample: Sample, name: str) -> bool:
    """Whether a column holds WKT, WKB, named axes, or pairs that make sense only one way round."""
    if sample.share(name, r"(?i)point|\blat|\d\.\d+\D+\d+\.\d|^0101") <= 0.5:
        return False
    if sample.holds_objects(name) or words_in(sample, name) > 6 or not is_position(sample, name):
        return False
    worded = sample.share(name, "[a-zA-Z]{3}|^0101")
    return bool(worded or order_shown(extents(sample.values(name))))


def _contradicts(chooser: Chooser, name: str, better: str) -> bool:
    """Whether two columns put the same rows far apart, whichever axis comes first in each."""
    found, theirs = extents(chooser.sample.cells(name)), chooser.sample.cells(better)
    is_axis = better in chooser.choices.columns("lat")
    degrees = numbers(theirs)[0] if is_axis else extents(theirs).first[0]
    gaps = np.minimum(np.abs(found.first[0] - degrees), np.abs(found.second[0] - degrees))
    return bool((gaps > _SAME_PLACE_DEGREES).sum() > (gaps <= _SAME_PLACE_DEGREES).sum() / 10)


def resembles_point(chooser: Chooser, name: str) -> bool:
    """Whether an unused column holds positions that are not just those in use again."""
    choices = chooser.choices
    if _overlaps(name, choices.columns("lat", "point", "box", "place_lat")):
        return False
    best = choices.columns("lat", "point")[:1]
    return is_position(chooser.sample, name) and all(_contradicts(chooser, name, n) for n in best)
