"""Find the posts that use a word, a phrase or a hashtag."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, flags
from ..errors import TweetetlError
from ..records import STRING
from .text import Cleaned, clean_texts

# Thai, Lao, Burmese, Khmer, East Asian scripts and emoji, which need no spaces between words.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\U0010ffff]"
# What cleaning may turn into letters: an entity other than a lone &amp;, &gt; or &lt;; and any
# character but ASCII, common punctuation and emoji.
_MAY_FOLD = (
    r"&(?:[^agl ]|a[^m]|amp;\S|[gl][^t])"
    "|[^\x00-\x7f‘’“”–—…£€\xa0\u2600-\u27bf\ufe0f\U0001f1e6-\U0001faff]"
)
_NOT_PROSE = r"https?://\S+|@\w+"


def checked_terms(given: str | Sequence[str]) -> tuple[str, ...]:
    """The distinct terms, without spaces around them. Raises for one that could never match."""
    terms = tuple(dict.fromkeys(t.strip() for t in ([given] if isinstance(given, str) else given)))
    for term in terms:
        has_words = _is_literal(term) or _cleaned(term).all_words[0].as_py()
        if not has_words or re.search(_NOT_PROSE, term):
            raise TweetetlError(
                f"--term takes a word, a phrase, a hashtag or an emoji; not {term!r}. Handles, "
                "links and punctuation are not searched."
            )
    return terms


def uses(texts: pa.Array, terms: Sequence[str]) -> list[Flags]:
    """For each term, which texts have it. Case, accents and punctuation make no difference.

    A word matches whole words and hashtags. A hashtag matches only that hashtag.
    """
    pattern = "|".join([_MAY_FOLD, *map(_trace, terms)])
    suspects = np.flatnonzero(flags(pc.match_substring_regex(texts, pattern, ignore_case=True)))
    found = np.zeros((len(terms), len(texts)), bool)
    cleaned = clean_texts(texts := texts.take(suspects))
    spaced = pc.binary_join_element_wise("", cleaned.all_words, "", " ")
    for used, term, own in zip(found, terms, map(_cleaned, terms), strict=True):
        if own.hashtags[0].as_py() == [term[1:]]:
            used[suspects] = _has_hashtag(cleaned.hashtags, term[1:])
        elif _is_literal(term):
            used[suspects] = _has_literally(texts, term)
        else:
            used[suspects] = flags(pc.match_substring(spaced, f" {own.all_words[0].as_py()} "))
    return list(found)


def _trace(term: str) -> str:
    """A pattern for what any text with the term must hold, unless it matches `_MAY_FOLD`.

    Only such texts are cleaned, which is the slow part.
    """
    if _is_literal(term):
        return re.escape(term.replace("\ufe0f", "")[:3])
    return "['`‘’]*".join(max(_cleaned(term).all_words[0].as_py().split(), key=len))


def _is_literal(term: str) -> bool:
    """Whether cleaning would change what a term means, as it would "£5" and "#1"."""
    has_symbol = any(unicodedata.category(character)[0] == "S" for character in term)
    return has_symbol or bool(re.search(_UNSPACED + r"|#\d", term))


def _has_literally(texts: pa.Array, term: str) -> Flags:
    """As written, outside links, and not as a part of a longer word or number."""
    before, after = (r"\b" * (end.isascii() and end.isalnum()) for end in (term[0], term[-1]))
    pattern = before + re.escape(term.replace("\ufe0f", "")) + after  # That only styles an emoji.
    prose = pc.replace_substring_regex(texts, _NOT_PROSE + "|\ufe0f", "")
    return flags(pc.match_substring_regex(prose, pattern, ignore_case=True))


@lru_cache(maxsize=1024)
def _cleaned(term: str) -> Cleaned:
    return clean_texts(pa.array([term], STRING))


def _has_hashtag(hashtags: pa.Array, tag: str) -> Flags:
    """`hashtags` has a list for each row."""
    written, wanted = hashtags.flatten(), pa.array([tag], STRING)
    if not re.search(_UNSPACED, tag):  # There, folding would confuse words that sound alike.
        written, wanted = (clean_texts(tags).all_words for tags in (written, wanted))
    is_it = pc.equal(pc.utf8_lower(written), pc.utf8_lower(wanted)[0])
    found = np.zeros(len(hashtags), bool)
    found[pc.list_parent_indices(hashtags).filter(is_it)] = True
    return found
