"""Find the runs of words that are some place's name, and judge how much each looks like one."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, members
from .atlas import LONGEST_NAME, atlas, frequency
from .words import Keys, Tokens, extended

# Words that stand beside a place's name without making it any less of one.
_FILLERS = frozenset(
    """the in at of near nr from to via and or by on de en em da do y e based living live now born
    bred raised native north south east west n s w ne nw se sw northeast northwest southeast
    southwest northern southern eastern western central greater metro downtown upstate inner outer
    mid area region city town county co state suburbs sunny beautiful rural mostly usually
    currently""".split()  # noqa: SIM905
)
_ORIGINS = frozenset({"from", "born", "raised", "ex", "formerly", "originally", "via"})
_NATIVE = frozenset({"born", "bred", "raised", "native"})
_STREETS = frozenset({"street", "st", "road", "rd", "avenue", "ave", "lane", "blvd", "drive"})
_PREPOSITIONS = frozenset({"in", "at", "near", "from", "to", "around", "across", "outside", "of"})


class Mentions(NamedTuple):
    """Names found in strings, in order. A name inside a longer one is left out.

    To be believed, a place must outweigh its name's `commonness` as a word, plus the `doubt` that
    the words around it raise. All three are in powers of ten.
    """

    in_prose: bool
    string: Ints
    start: Ints  # Of its tokens.
    stop: Ints
    key: Keys
    commonness: Floats
    doubt: Floats
    joined: Bools  # Whether only a space or a comma parts it from the one before, as in an address.
    may_be_code: Bools  # As in "Gary IN", but not "Gary in love".
    is_flag: Bools
    is_origin: Bools  # As in "born in Leeds", which may not be where they are now.

    def take(self, rows: Ints | slice) -> "Mentions":
        columns: list[Any] = [column[rows] for column in self[1:]]
        return Mentions(self.in_prose, *columns)

    def repeated(self, strings: Ints) -> tuple["Mentions", Ints]:
        """The mentions for a new list of strings, given the old number of each.

        Also returns the old number of each mention.
        """
        string, rows = members(self.string, strings)
        return self.take(rows)._replace(string=string), rows


def find_mentions(tokens: Tokens, prose: bool) -> Mentions:
    """The names in profiles' locations or, with `prose`, in the texts of posts."""
    start, stop, key = _longest_names(tokens)
    before = start - 1  # The last token is a line break, so -1 is one too.
    is_filler, is_word = tokens.among(_FILLERS), tokens.is_word
    # Not "West" in "West Texas", or "Chester" in "Chester Road".
    modifies = is_filler[start] & (stop == start + 1) & is_word[stop] & ~tokens.is_upper[start]
    kept = ~modifies & ~(tokens.among(_STREETS)[stop] & ~np.isin(stop, start[stop > start + 1]))
    start, stop, key, before = start[kept], stop[kept], key[kept], before[kept]

    if prose:
        doubt = _doubt_in_prose(tokens, start, stop)
        may_be_code = tokens.is_upper[start]
    else:
        other_word = is_word & ~is_filler & ~tokens.is_number
        other_word[start], other_word[stop - 1] = False, False
        doubt = 0.25 + (other_word[before] | other_word[stop])
        is_apart = ~is_word[before] | ~is_word[stop] | tokens.is_number[stop]
        may_be_code = tokens.is_upper[start] | is_apart

    origins = tokens.among(_ORIGINS)
    is_origin = (
        origins[before] | (origins[before - 1] & is_word[before]) | tokens.among(_NATIVE)[stop]
    )
    gap = start - np.roll(stop, 1)
    joined = (gap == 0) | ((gap == 1) & tokens.among({","})[before])
    return Mentions(
        prose,
        tokens.string[start],
        start,
        stop,
        key,
        _commonness(tokens, start, stop),
        doubt,
        joined,
        may_be_code,
        tokens.is_flag[start],
        is_origin,
    )


def _doubt_in_prose(tokens: Tokens, start: Ints, stop: Ints) -> Floats:
    """In a post, most names are words or people. Capitals and prepositions tell them apart."""
    is_word, before = tokens.is_word & ~tokens.is_number, start - 1
    capitals = np.bincount(tokens.string, is_word & tokens.is_capitalised)
    is_headline = (capitals > 0.6 * np.bincount(tokens.string, is_word))[tokens.string]
    # A capital beside it suggests a longer name, of a person or a team.
    is_proper = is_word & tokens.is_capitalised & ~is_headline & ~tokens.among(_FILLERS)
    is_short = (tokens.length[start] <= 3) & (stop == start + 1)
    return (
        1.0
        + 1.5 * ~tokens.is_capitalised[start]
        + 0.5 * is_headline[start]
        + 2.0 * (is_short & (is_headline[start] | ~tokens.is_upper[start]))  # "us", "I'll"
        + 1.0 * is_proper[before]
        + 0.5 * is_proper[stop]
        - 1.0 * tokens.among(_PREPOSITIONS)[before]
    )


def _commonness(tokens: Tokens, start: Ints, stop: Ints) -> Floats:
    """How common each name is as ordinary words. A phrase is rarer than its rarest word."""
    found = frequency(tokens.key[start])
    for word in range(1, LONGEST_NAME):
        longer = np.flatnonzero(start + word < stop)
        found[longer] = np.minimum(found[longer], frequency(tokens.key[start[longer] + word]))
    return np.maximum(found - 1.5 * (stop > start + 1), 2)


def _longest_names(tokens: Tokens) -> tuple[Ints, Ints, Keys]:
    """The start, stop and key of each name that lies within no other."""
    is_word = tokens.is_word | tokens.is_flag
    start = np.flatnonzero(is_word)
    run = tokens.key[start]
    size, key = np.zeros(len(is_word), np.intp), np.zeros(len(is_word), np.uint64)
    for words in range(1, LONGEST_NAME + 1):
        known = atlas().knows(run)
        size[start[known]], key[start[known]] = words, run[known]
        goes_on = is_word[start + words]
        start = start[goes_on]
        run = extended(run[goes_on], tokens.key[start + words])
    start = np.flatnonzero(size)
    stop = start + size[start]
    start = start[stop > np.append(0, np.maximum.accumulate(stop))[:-1]]
    return start, start + size[start], key[start]
