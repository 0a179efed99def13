"""Which columns identify the post and its author, and which has the profile's location."""

import re
from collections.abc import Sequence
from functools import partial

from ..values.ids import TWEET_URL
from . import contents
from .candidates import Candidate, Evidence
from .chooser import Chooser
from .names import words_of
from .roles import is_of_the_author


def choose_link(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the column of links: the best name, or else any column of tweets' URLs."""
    if found and found[0].evidence != Evidence.DOES_NOT_FIT:
        chooser.take(role, next((c for c in found if _is_of_tweets(chooser, c.name)), found[0]))
    elif name := next((n for n in chooser.free_for(role) if _is_of_tweets(chooser, n)), None):
        chooser.take(role, Candidate.by_contents(name))


def _is_of_tweets(chooser: Chooser, name: str) -> bool:
    values = chooser.sample.values(name)
    starts_as_one = len(values) > 0 and values[0].as_py().startswith("http")
    return starts_as_one and chooser.sample.share(name, TWEET_URL) == 1


def _tweet_links(chooser: Chooser) -> list[Candidate]:
    """Return the chosen link columns that hold tweets' URLs, and so a handle and an id."""
    names = chooser.choices.columns("url")
    return [Candidate.by_contents(name) for name in names if _is_of_tweets(chooser, name)]


def choose_id(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the id column by name. Mere row numbers give way to the ids in tweets' URLs."""
    links = _tweet_links(chooser)
    if links and (not found or chooser.sample.share(found[0].name, r"^\d{1,7}$") == 1):
        chooser.take(role, links[0], "the id in each link")
    elif found:
        chooser.take(role, found[0])


def choose_author(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the author column. Handles and ids beat display names, which are not unique."""
    sample, agree = chooser.sample, partial(_group_alike, chooser)
    fitting = [one for one in found if one.evidence == Evidence.FITS]
    unique = [one for one in fitting if not contents.is_display_name(sample, one.name)]
    if not unique and (links := _tweet_links(chooser)):
        chooser.take(role, links[0], "the handle in each link")
    elif found and chooser.take_unless_tied(role, unique or found, agree):
        for other in unique[1:]:
            if other.is_named and not agree(unique[0].name, other.name):
                chooser.choices.warn_of(other.name, role)


def _group_alike(chooser: Chooser, first: str, second: str) -> bool:
    """Whether two columns group rows alike, as an id and a handle do but for renamed accounts."""
    pairs = {(one.lower(), other.lower()) for one, other in chooser.pairs(first, second)}
    sides = [len(set(side)) for side in zip(*pairs, strict=True)]
    return len(pairs) <= 1.1 * min(sides, default=0)


def resembles_author(chooser: Chooser, name: str) -> bool:
    """Whether to warn that an unused column may be the author, in a table that has none."""
    last_word = "".join(words_of(name)[-1:])
    nouns = ("user", "author", "name", "handle", "id", "account")
    return last_word in nouns and not chooser.choices.columns("user")


def choose_profile_location(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the profile's location: the best name, or else `location` in the author's object."""
    nested = [
        Candidate.by_contents(name)
        for name in chooser.free_for(role)
        if re.search(r"(?i)\.location$", name)
        and is_of_the_author(name)
        and contents.is_name(chooser.sample, name)
    ]
    if usable := [one for one in [*found[:1], *nested] if one.evidence != Evidence.DOES_NOT_FIT]:
        chooser.take(role, usable[0])
