"""Undo what an exporter or a platform did to a text. Each function maps a column to a column."""

import html
import json
import re
from collections.abc import Callable
from urllib.parse import unquote_plus

import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import bytes_of, map_distinct
from ...records import STRING
from ...wording import encodable

Unescape = Callable[[pa.Array], pa.Array]

BYTES_LITERAL = r"""(?s)^b('.*'|".*")$"""
JSON_STRING = r'^"([^"\\]|\\.)*"$'
# Apostrophes already there get one more, so that reading can always take one away.
_FORMULA = r"'*[=+\-@\t\r\n]"
_NUMBER = r"^'*-?\d+(\.\d+)?$"
_R_CHARACTER = r"<U\+([0-9A-F]{4}|000[0-9A-F]{5})>"


def _where(pattern: str, texts: pa.Array, change: Callable[[str], str | None]) -> pa.Array:
    """Apply a Python function to just the texts that match."""
    found = pc.match_substring_regex(texts, pattern).fill_null(False)
    return pc.replace_with_mask(texts, found, map_distinct(texts.filter(found), change, STRING))


def guard_formulas(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before whatever a spreadsheet would run. This is for our own CSV."""
    risky = pc.and_not(
        pc.match_substring_regex(texts, f"^{_FORMULA}"), pc.match_substring_regex(texts, _NUMBER)
    )
    return pc.if_else(risky, pc.binary_replace_slice(texts, 0, 0, "'"), texts)


def formula_guards(texts: pa.Array) -> pa.Array:
    """Undoes `guard_formulas`."""
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    guarded = pc.and_not(
        pc.match_substring_regex(texts, f"^'{_FORMULA}"), pc.match_substring_regex(texts, _NUMBER)
    )
    return pc.if_else(guarded, pc.binary_replace_slice(texts, 0, 1, ""), texts)


def bytes_literals(texts: pa.Array) -> pa.Array:
    """Decode texts such as b'caf\\xc3\\xa9', left by a script that wrote `text.encode()`."""
    from .literals import literal

    def decode(text: str) -> str:
        value = literal(text)
        return value.decode(errors="replace") if isinstance(value, bytes) else text

    return _where(BYTES_LITERAL, texts, decode)


def json_strings(texts: pa.Array) -> pa.Array:
    """Decode texts that are in quotes, with JSON's escapes."""

    def decode(text: str) -> str:
        try:
            return encodable(json.loads(text))
        except ValueError:
            return text

    return _where(JSON_STRING, texts, decode)


def newlines(texts: pa.Array) -> pa.Array:
    """Turn a backslash and an n back into a line break."""
    return pc.replace_substring(texts, r"\n", "\n")


def r_characters(texts: pa.Array) -> pa.Array:
    """Decode <U+00E9> and <e2><80><99>, as R on Windows writes what its locale lacks."""
    if not (bytes_of(texts)[0] == ord("<")).any():
        return texts

    def decode(run: re.Match[str]) -> str:
        numbers = [int(digits, 16) for digits in re.findall(r"([0-9a-fA-F]+)>", run[0])]
        try:
            if run[0].startswith("<U"):
                text = "".join(map(chr, numbers))
            else:
                text = bytes(numbers).decode(errors="surrogatepass")
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        except ValueError:
            return run[0]

    runs = rf"<[c-f][0-9a-f]>(?:<[89a-f][0-9a-f]>|<U\+00[89AB][0-9A-F]>)+|(?:{_R_CHARACTER})+"
    return _where(r"<(U\+|[c-f][0-9a-f]><)", texts, lambda text: re.sub(runs, decode, text))


def html_markup(texts: pa.Array) -> pa.Array:
    """The words of an HTML fragment, without its tags and Mastodon's :custom_emoji:."""
    texts = pc.replace_substring_regex(texts, r"(?i)<br\s*/?>|</(p|li|div|blockquote)>", "\n")
    texts = pc.replace_substring_regex(texts, r"</?[a-zA-Z][^<>]*>|\B:[a-zA-Z_]\w+:\B", "")
    return _where("&", pc.utf8_trim_whitespace(texts), html.unescape)


def reddit_markup(texts: pa.Array) -> pa.Array:
    """Rewrite u/name as @name, and a link as its label and URL. [removed] counts as no text."""
    for pattern, plain in (
        (r"(^|\n)\[(deleted|removed)\]$", ""),
        (r"!\[\w*\]\([^\s()]*\)", ""),
        (r"\[([^\[\]]*)\]\((https?://\S*)\)", r"\1 \2"),
        (r"\[([^\[\]]*)\]\([/#][^\s()]*\)", r"\1"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, plain)

    def mention(found: re.Match[str]) -> str:
        return "@" + found[1].replace("-", "_").replace("\\", "")

    return _where("u/", texts, lambda text: re.sub(r"(?<![\w/])/?u/([\w\\-]+)", mention, text))


def url_encoded_html(texts: pa.Array) -> pa.Array:
    """Return the plain text of cells such as caf%C3%A9+by+the+%3Cb%3Ecanal%3C%2Fb%3E."""
    return html_markup(_where("[%+]", texts, unquote_plus))
