"""Turn tweets into lower-case ASCII words, a whole batch at a time.

The batch is one run of bytes, with ROW between texts. Each step finds its few spans with NumPy
and rewrites those alone, which is several times faster than a pattern over every text.
"""

import html
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import bitmaps
from ..arrays import (
    Bytes,
    Flags,
    Ints,
    bytes_of,
    cut,
    distinct,
    flags,
    from_bytes,
    map_distinct,
    ranges,
    runs,
    splice,
)
from ..bitmaps import Bitmap, RankIndex
from ..records import STRING
from .characters import transliterated, without_symbols
from .wordset import WordSet

ROW = 0xFF  # Never part of UTF-8.
SPACE, HASH, AT, APOSTROPHE = b" #@'"

_ENTITY = re.compile(rb"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,30}|#[xX][0-9a-fA-F]{1,29});")

# Endings that are not also words, so that "see you.there" and "got it.so" keep their words.
_ENDINGS = "com|org|net|edu|gov|info|biz|uk|co|io|tv|fm|ly|eu|jp|de|fr|nl|au|nz|ca"
_LETTERS = r"\x{c0}-\x{52f}"
# These name both cases, since folding the case of so many letters takes longer than the matching.
_HOST = rf"(?-i:[a-zA-Z0-9{_LETTERS}][\w.\-{_LETTERS}]*)"
_PATH = rf"(?-i:[!-~{_LETTERS}]*)"
_SHORT_LINK, _SHORT_LINK_SIGNS = "https://t.co/", 5
_LINK = "(?i)" + "|".join(
    [
        r"https?://t\.co/[a-z0-9]*(?:\?[!-~]*)?",
        rf"(?:https?|ftp)://(?:[^\s/.]*\.)?{_PATH}",
        rf"[\w.+\-]+@{_HOST}\.[a-z]{{2,}}",
        rf"\bwww\.[a-z0-9]{_PATH}",
        rf"{_HOST}\.[a-z]{{2}}/{_PATH}",
        rf"{_HOST}\.(?:{_ENDINGS})\b(?:\.[a-z]{{2}}\b)?(?:[/?:]{_PATH})?",
    ]
)
# Twitter's web pages showed a link in parts, and scrapers put spaces between them.
_SPACED_LINK = rb"https?://(?:www\.)? [!-~]+(?:(?: [!-~]+)?(?: |\xc2\xa0)\xe2\x80\xa6)?"
# Handles that are domains, as on Bluesky: @a.b.social and @a.dev.
_DOMAIN_HANDLE = (
    r"(?<![\w@])@([a-z0-9-]+(?:\.[a-z0-9-]+)+\.[a-z]{2,}\b"
    rf"|[a-z0-9-]+\.(?:{_ENDINGS}|social|dev|app|xyz|blog)\b)"
).encode()


class Cleaned(NamedTuple):
    """A column of texts after cleaning. `text` is `all_words` without the stop words."""

    text: pa.Array
    all_words: pa.Array
    hashtags: pa.Array
    mentions: pa.Array


class _Tags(NamedTuple):
    """The byte spans of hashtags or mentions. The byte before each is its # or @."""

    starts: Ints
    stops: Ints


def clean_texts(texts: pa.Array, stopwords: WordSet | None = None) -> Cleaned:
    """Cleaned texts, with the hashtags and mentions as they were written. Null is as empty."""
    data = _without_links(texts)
    hashtags, mentions = _tags(data)
    rows = _row_separators(data)
    lists = [_per_row(cut(data, *tags), tags.starts, rows) for tags in (hashtags, mentions)]
    return Cleaned(*_words(_without_mentions(data, mentions, rows), stopwords), *lists)


def prose(texts: pa.Array, keep_mentions: bool = False) -> pa.Array:
    """Texts without links, mentions and emoji, but still in their own letters."""
    data = _without_links(texts)
    rows = _row_separators(data)
    if not keep_mentions:
        data = _without_mentions(data, _tags(data)[1], rows)
    return cut(data, rows[:-1] + 1, rows[1:]).view(STRING)


def _row_separators(data: Bytes) -> Ints:
    """Return the positions of the ROW bytes: one before each text, and one after the last."""
    return bitmaps.positions(*bitmaps.find(data, ROW))


def _without_links(texts: pa.Array) -> Bytes:
    """Join the texts with ROW, decode HTML entities, and blank out links, emoji and symbols.

    Afterwards every non-ASCII character is part of a word.
    """
    edge = pa.scalar(bytes([ROW]))
    ended = pc.binary_join_element_wise(texts.fill_null("").view(pa.binary()), b"", edge)
    data = np.concatenate([np.full(1, ROW, np.uint8), bytes_of(ended)[0]])
    data = _unescaped(_without_spaced_links(data))
    return _blank_links(without_symbols(data))


def _without_spaced_links(data: Bytes) -> Bytes:
    colons = bitmaps.positions(*bitmaps.find(data, ord(":")))
    slash, first, fifth = (data.take(colons + step, mode="clip") for step in (2, 3, 7))
    hints = colons[(slash == ord("/")) & ((first == SPACE) | (fifth == SPACE))]
    if not len(hints):
        return data
    rows = _row_separators(data)
    after = distinct(np.searchsorted(rows, hints))
    starts, stops = rows[after - 1] + 1, rows[after]
    return _rewritten(data, starts, stops, lambda text: re.sub(_SPACED_LINK, b" ", text))


def _rewritten(data: Bytes, starts: Ints, stops: Ints, change: Callable[[bytes], bytes]) -> Bytes:
    """The data with each of some spans replaced by what `change` makes of it."""
    changed = map_distinct(cut(data, starts, stops), change, pa.binary())
    return splice(data, starts, stops, changed, np.arange(len(starts)))


def _link_hints(data: Bytes) -> Bitmap:
    """Mark where a link may be: each has ":/", "w." or a dot before two letters."""
    dot, colon, slash = bitmaps.find(data, *b".:/")
    letter, w = (
        bitmaps.from_mask(_is_letter(data) | _is_non_ascii(data)),
        bitmaps.from_mask(data | 32 == ord("w")),
    )
    after = bitmaps.following
    return after(colon) & slash | after(w) & dot | after(after(dot) & letter) & letter


def _blank_links_in_tokens(tokens: pa.Array) -> pa.Array:
    """Return the tokens with a space for each link, or null where one is just a t.co link."""
    # Nearly every link is a bare t.co one, and the pattern is slow to say so.
    data, bounds = bytes_of(tokens)
    signs = np.diff(
        RankIndex(bitmaps.from_mask(~_is_alphanumeric(data))).before(bounds.astype(np.int64))
    )
    bare = flags(pc.starts_with(tokens, _SHORT_LINK)) & (signs == _SHORT_LINK_SIGNS)
    bare &= np.diff(bounds) > len(_SHORT_LINK)
    others = tokens.take(pa.array(np.arange(len(bare)), mask=bare))
    if bare.all():  # The pattern takes long to compile.
        return others
    if (data == AT).any():
        has_at = pc.match_substring(others, "@").fill_null(False)
        handles = map_distinct(others.filter(has_at), _one_word_handles, pa.binary())
        others = pc.replace_with_mask(others, has_at, handles)
    return pc.replace_substring_regex(others.view(STRING), _LINK, " ").view(pa.binary())


def _one_word_handles(token: bytes) -> bytes:
    """Rewrite @a-1.example.org as @a_1_example_org, which is then a mention like any other."""
    return re.sub(_DOMAIN_HANDLE, lambda found: b"@" + re.sub(rb"\W", b"_", found[1]), token)


def _gaps(data: Bytes) -> RankIndex:
    """Index the bytes that separate tokens: spaces, control characters and ROW (0 after + 1)."""
    return RankIndex(bitmaps.from_mask(data + 1 <= SPACE + 1))


def _blank_links(data: Bytes) -> Bytes:
    """Remove links. The slow pattern sees only the tokens that have a hint of one."""
    gaps = _gaps(data)
    tokens = gaps.before(bitmaps.positions(_link_hints(data)))
    starts = gaps.nth(tokens[np.diff(tokens, prepend=-1) > 0] - 1) + 1
    stops = gaps.next(starts)
    return splice(
        data,
        starts,
        stops,
        _blank_links_in_tokens(cut(data, starts, stops)),
        np.arange(len(starts)),
    )


def _unescaped(data: Bytes) -> Bytes:
    """Decodes entities, from each word's first & to its end. Twice, as exports escape twice."""
    starts = bitmaps.positions(*bitmaps.find(data, ord("&")))
    stops = _gaps(data).next(starts)
    firsts = np.diff(stops, prepend=-1) > 0
    starts, stops, once = starts[firsts], stops[firsts], partial(_ENTITY.sub, _entity)
    return _rewritten(data, starts, stops, lambda word: once(once(word)))


def _entity(found: re.Match[bytes]) -> bytes:
    decoded = html.unescape(found[0].decode())
    # html.unescape would read "&region;" as "®ion;".
    return found[0] if len(decoded) > 2 else decoded.encode()


def _is_letter(data: Bytes) -> Flags:
    return (data | 32) - np.uint8(ord("a")) < 26


def _is_digit(data: Bytes) -> Flags:
    return data - np.uint8(ord("0")) < 10


def _is_alphanumeric(data: Bytes) -> Flags:
    return _is_letter(data) | _is_digit(data)


def _is_non_ascii(data: Bytes) -> Flags:
    """Which bytes are part of a character beyond ASCII. ROW is not."""
    return data.view(np.int8) < -1


def _is_word(data: Bytes) -> Flags:
    word: Flags = _is_alphanumeric(data) | (data == ord("_")) | _is_non_ascii(data)
    return word


def _names_after(signs: Bitmap, inside: Bitmap) -> _Tags:
    """Return the spans of the runs of `inside` bytes that directly follow one of the `signs`."""
    starts = bitmaps.positions(bitmaps.following(signs) & inside)
    return _Tags(starts, RankIndex(~inside).next(starts))


def _stands_alone(data: Bytes, tags: _Tags) -> Flags:
    """Which tags are not glued to a word, as in "drinks@8", unless that word is a tag too."""
    alone: Flags = ~_is_alphanumeric(data[tags.starts - 2])
    alone[1:] |= tags.starts[1:] - 1 == tags.stops[:-1]
    return alone


def _is_rt(data: Bytes, at: Ints) -> Flags:
    before, r, t, after = (data.take(at + step, mode="clip") for step in (-1, 0, 1, 2))
    found: Flags = (
        (r | 32 == ord("r")) & (t | 32 == ord("t")) & ~_is_word(before) & ~_is_word(after)
    )
    return found


def _tags(data: Bytes) -> tuple[_Tags, _Tags]:
    """Return the spans of the hashtags, and of the mentions."""
    word, (hash_signs, at_signs) = bitmaps.from_mask(_is_word(data)), bitmaps.find(data, HASH, AT)
    hashes = _names_after(hash_signs, word)
    hashtag = _stands_alone(data, hashes)
    odd = np.flatnonzero(~_is_letter(data[hashes.starts]))  # "#1" is not a tag, and "#1st" is.
    names = cut(data, hashes.starts[odd], hashes.stops[odd]).view(STRING)
    hashtag[odd] &= ~flags(pc.match_substring_regex(names, r"^[\p{Nd}_]+$"))

    ats = _names_after(at_signs, word & bitmaps.from_mask(data < 0x80))
    accented = (data[ats.stops] >= 0xC3) & (data[ats.stops] <= 0xCD)  # A name, not a handle.
    mention = (_stands_alone(data, ats) | _is_rt(data, ats.starts - 3)) & ~accented
    mention &= (data[ats.starts] != ord("_")) | (ats.stops - ats.starts > 1)  # The face "@_@".
    return _Tags(*(side[hashtag] for side in hashes)), _Tags(*(side[mention] for side in ats))


def _without_mentions(data: Bytes, mentions: _Tags, rows: Ints) -> Bytes:
    """Overwrite mentions, their "'s", and a leading RT with spaces. No byte changes position."""
    starts, stops = mentions
    sign, letter, after = (data.take(stops + step, mode="clip") for step in range(3))
    stops = stops + 2 * ((sign == APOSTROPHE) & (letter | 32 == ord("s")) & ~_is_word(after))
    firsts = rows[:-1] + 1
    while len(spaced := np.flatnonzero((data[firsts] <= SPACE) & (firsts - rows[:-1] < 8))):
        firsts[spaced] += 1
    retweets = firsts[_is_rt(data, firsts)]
    blanked = data.copy()
    blanked[ranges(starts - 1, stops - starts + 1)] = SPACE
    blanked[retweets] = blanked[retweets + 1] = SPACE
    return blanked


def _per_row(values: pa.Array, starts: Ints, rows: Ints) -> pa.Array:
    bounds = np.searchsorted(starts, rows).astype(np.int32)
    return pa.ListArray.from_arrays(bounds, values.view(STRING))


def _words(data: Bytes, stopwords: WordSet | None) -> tuple[pa.Array, pa.Array]:
    """Return the texts as lower-case ASCII words: without their stop words, and with them."""
    data = transliterated(data)
    inside = _is_alphanumeric(data)
    starts, stops = runs(inside)
    spaced = data * inside | np.uint8(SPACE)  # Lower-cases letters too, and leaves digits alone.
    rows = _row_separators(data)
    all_words = _joined(spaced, starts, stops, rows)
    if not stopwords:
        return all_words, all_words
    kept = np.flatnonzero(~stopwords.holds(spaced, starts, stops))
    return _joined(spaced, starts.take(kept), stops.take(kept), rows), all_words


def _joined(spaced: Bytes, starts: Ints, stops: Ints, rows: Ints) -> pa.Array:
    """For each row, the words at these spans with a space between."""
    bounds = np.searchsorted(starts, rows)
    stops = stops + 1  # Every word takes the space after it, except the last of its text.
    stops[bounds[1:][np.diff(bounds) > 0] - 1] -= 1
    joined, offsets = bytes_of(cut(spaced, starts, stops))
    return from_bytes(joined, offsets.take(bounds), STRING)
