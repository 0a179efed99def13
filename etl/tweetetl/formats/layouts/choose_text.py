"""Which column holds the posts' texts."""

import re
from collections.abc import Sequence
from functools import partial

from .candidates import Candidate
from .chooser import Chooser
from .contents import is_prose, words_in
from .names import words_of

_WHOLE_TEXT_TIERS = 2  # Names such as full_text. In some files only the long posts have one.
_FEW_WORDS, _MANY_WORDS = 2, 6
_NOT_POSTS = {"description", "about", "location", "place", "name", "address", "note", "notes"}


def choose_text(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the text column by name, unless it holds a word or two and another holds prose."""
    whole = [one for one in found if one.rank[0] < _WHOLE_TEXT_TIERS]
    for one in whole:
        chooser.take(role, one)
    if whole:
        found = [one for one in found if one not in whole and one.is_named][:1]
    elif not found or words_in(chooser.sample, found[0].name) <= _FEW_WORDS:
        found = _long_texts(chooser, found) or found
    if found:
        chooser.take_unless_tied(role, _longest_first(chooser, found), partial(_is_copy, chooser))


def _long_texts(chooser: Chooser, found: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that hold long texts, or else any columns that do, longest first."""
    sample = chooser.sample
    words = {
        name: words_in(sample, name)
        for name in chooser.free_for("text")
        if _NOT_POSTS.isdisjoint(words_of(name)) and not sample.holds_objects(name)
    }
    if named := [one for one in found if words.get(one.name, 0) >= _MANY_WORDS]:
        return named
    long = (name for name in words if words[name] >= _MANY_WORDS or not found)
    prose = sorted((name for name in long if is_prose(sample, name)), key=lambda n: -words[n])
    return list(map(Candidate.by_contents, prose))


def _longest_first(chooser: Chooser, found: Sequence[Candidate]) -> list[Candidate]:
    """The best candidate and its rivals. Among equal names, one half as long is no rival."""
    words = {one: words_in(chooser.sample, one.name) for one in found if one.is_equal_to(found[0])}
    longest = max(words, key=words.__getitem__)
    best = longest if words[longest] >= 1.1 * words[found[0]] else found[0]
    return [best, *(one for one in words if one != best and 2 * words[one] >= words[best])]


def _is_copy(chooser: Chooser, first: str, second: str) -> bool:
    """Whether one column's words are mostly among the other's, as in a cut or cleaned copy."""
    words = [
        [set(re.findall(r"\w+", text.lower())) for text in pair]
        for pair in chooser.pairs(first, second)
    ]
    shared = sum(len(one & other) for one, other in words)
    return 2 * shared >= sum(min(map(len, pair)) for pair in words)
