"""Guess which column of a table has each role, such as text or author. A tie is an error.

`candidates.py` ranks the columns for a role. A rule here, from a `choose_` file, then decides.
"""

from collections.abc import Callable, Collection, Sequence

from . import choose_ids, choose_position, contents
from .candidates import Candidate, Evidence
from .choose_text import choose_text
from .choose_time import choose_time
from .chooser import Chooser
from .roles import POSITIONS, ROLES

Rule = Callable[[Chooser, str, Sequence[Candidate]], None]


def _by_name(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    if found:
        chooser.take(role, found[0])


def _by_name_and_contents(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    _by_name(chooser, role, [one for one in found if one.evidence != Evidence.DOES_NOT_FIT])


def _if_filled(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    _by_name(chooser, role, [one for one in found if one.evidence == Evidence.FITS])


# In order, since a role may depend on those before it: an author may come from a link.
RULES: dict[str, Rule] = {
    "text": choose_text,
    "url": choose_ids.choose_link,
    "id": choose_ids.choose_id,
    "user": choose_ids.choose_author,
    "created_at": choose_time,
    "hour": _by_name_and_contents,
    "lang": _by_name,
    "lat": choose_position.choose_axis,
    "lon": choose_position.choose_axis,
    "point": choose_position.choose_points,
    "place_lat": _by_name_and_contents,
    "place_lon": _by_name_and_contents,
    "box": choose_position.choose_boxes,
    "place_type": _by_name_and_contents,
    "repost": _by_name_and_contents,
    "user_location": choose_ids.choose_profile_location,
    "user_timezone": _if_filled,
    "city": _by_name,
}
_LOOKALIKES: dict[str, Callable[[Chooser, str], bool]] = {
    "lat": lambda chooser, name: contents.is_axis(chooser.sample, name),
    "lon": lambda chooser, name: contents.is_axis(chooser.sample, name),
    "point": choose_position.resembles_point,
    "user": choose_ids.resembles_author,
}


def choose_roles(chooser: Chooser, closed: Collection[str]) -> None:
    """Fill each role that has no values yet, except those that are `closed`."""
    sample, choices = chooser.sample, chooser.choices
    for role in (role for role in RULES if role not in closed):
        dates = choices.columns("created_at")
        if role == "hour" and (not dates or contents.has_clock(sample, dates[0])):
            continue
        if not any(len(sample.values(name)) for name in choices.columns(role)):
            _choose(chooser, role)
    if "lat" in choices.roles and "lon" not in choices.roles:
        choices.missing_axis = "lon"
    for pair in (("lat", "lon"), ("place_lat", "place_lon")):
        if not all(role in choices.roles for role in pair):  # One axis is no position.
            choices.roles = {role: on for role, on in choices.roles.items() if role not in pair}
    told = {*closed, *(POSITIONS if set(POSITIONS) & set(closed) else ())}
    _warn_of_lookalikes(chooser, [role for role in _LOOKALIKES if role not in told])


def _choose(chooser: Chooser, role: str) -> None:
    choices, noun = chooser.choices, ROLES[role].noun
    found = chooser.candidates.of(role, chooser.free())
    if role in choices.roles:  # The layout's own columns are there, but are empty.
        found = [one for one in found if one.evidence == Evidence.FITS]
    RULES[role](chooser, role, found)
    chosen = choices.columns(role)
    beaten = f"{chosen[0]!r} is a better {noun}" if chosen else f"it is not clearly the {noun}"
    for one in (one for one in found if one.name not in chosen):
        why = f"it holds no {noun}" if one.evidence == Evidence.DOES_NOT_FIT else beaten
        choices.passed_over.setdefault(one.name, why)


def _warn_of_lookalikes(chooser: Chooser, roles: Sequence[str]) -> None:
    """Name the unused columns that hold positions and, if there is no author, accounts."""
    for name in chooser.free():
        for role in roles:
            suggested = chooser.candidates.suggests(name, role) and len(chooser.sample.values(name))
            if suggested and _LOOKALIKES[role](chooser, name):
                chooser.choices.warn_of(name, role)
                chooser.choices.passed_over.setdefault(name, "it may not be the post's own")
                break
