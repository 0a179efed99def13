"""Find the posts that use a word, a phrase or a hashtag."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, flags
from ..errors import TweetetlError
from ..records import STRING
from .text import Cleaned, clean_texts

# Thai, Lao, Burmese, Khmer, East Asian scripts and emoji, which need no spaces between words.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\U0010ffff]"


def checked_terms(given: str | Sequence[str]) -> tuple[str, ...]:
    """The distinct terms, without spaces around them. Raises for one that could never match."""
    terms = tuple(dict.fromkeys(t.strip() for t in ([given] if isinstance(given, str) else given)))
    for term in terms:
        if not (re.search(_UNSPACED, term) or _cleaned(term).all_words[0].as_py()):
            raise TweetetlError(
                f"--term takes a word, a phrase, a hashtag or an emoji; not {term!r}. Handles, "
                "links and punctuation are not searched."
            )
    return terms


def uses(texts: pa.Array, terms: Sequence[str]) -> list[Flags]:
    """For each term, which texts have it. Case, accents and punctuation make no difference.

    A word matches whole words and hashtags. A hashtag matches only that hashtag.
    """
    cleaned = clean_texts(texts)
    spaced = pc.binary_join_element_wise("", cleaned.all_words, "", " ")
    found = []
    for term in terms:
        words = _cleaned(term).all_words[0].as_py()
        if re.fullmatch(r"[#＃]\S+", term):
            found.append(_has_hashtag(cleaned.hashtags, term[1:]))
        elif re.search(_UNSPACED, term):
            found.append(_contains(pc.utf8_lower(texts), term.lower().replace("\ufe0f", "")))
        else:
            found.append(_contains(spaced, f" {words} "))
    return found


def _cleaned(term: str) -> Cleaned:
    return clean_texts(pa.array([term], STRING))


def _contains(texts: pa.Array, part: str) -> Flags:
    return flags(pc.match_substring(texts, part))


def _has_hashtag(hashtags: pa.Array, tag: str) -> Flags:
    """`hashtags` has a list for each row."""
    written, wanted = hashtags.flatten(), pa.array([tag], STRING)
    if not re.search(_UNSPACED, tag):  # There, folding would confuse words that sound alike.
        written, wanted = (clean_texts(tags).all_words for tags in (written, wanted))
    is_it = pc.equal(pc.utf8_lower(written), pc.utf8_lower(wanted)[0])
    found = np.zeros(len(hashtags), bool)
    found[pc.list_parent_indices(hashtags).filter(is_it)] = True
    return found
