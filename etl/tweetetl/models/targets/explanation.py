"""Explain any classifier's answers, by leaving out one word at a time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Flags, earlier_equals, ranges
from ..features.tokens import Tokens
from ..files import Array
from ..posts import Posts

_WORDS_GIVEN, _WORDS_TRIED = 5, 200


def _logit(p: Array) -> Array:
    return np.log((p + 1e-12) / (1 - p + 1e-12))


def deciding_words(
    posts: Posts, classify: Callable[[Posts], tuple[Array, Flags]]
) -> list[list[str]]:
    """For each post, the words without which its likeliest class would lose most."""
    tokens = posts.tokens()
    row, word = np.divmod(np.unique(tokens.row.astype(np.int64) << 32 | tokens.word), 1 << 32)
    tried = earlier_equals(row) < _WORDS_TRIED
    row, word = row[tried], word[tried]

    # Copy n is post `row[n]` without `word[n]`.
    sizes = np.bincount(tokens.row, minlength=tokens.height)
    order = np.argsort(tokens.row, kind="stable")
    copied = order[ranges((np.cumsum(sizes) - sizes)[row], sizes[row])]
    copy = np.repeat(np.arange(len(row)), sizes[row])
    repeated = Tokens(len(row), copy, tokens.word[copied], tokens.follows[copied], tokens.words)
    shortened = repeated.only(repeated.word != word[copy])
    copies = replace(posts, rows=posts.rows.take(row), given_tokens=shortened)

    before, after = classify(replace(posts, given_tokens=tokens))[0][row], classify(copies)[0]
    chosen = np.arange(len(row)), before.argmax(1)
    loss, greatest = _logit(before[chosen]) - _logit(after[chosen]), np.zeros(tokens.height)
    np.maximum.at(greatest, row, loss)
    reasons: list[list[str]] = [[] for _ in range(tokens.height)]
    spelt = tokens.words.to_pylist()
    for at in np.argsort(-loss, kind="stable"):
        if loss[at] > max(0.1 * greatest[row[at]], 1e-6):
            reasons[row[at]].append(spelt[word[at]])
    return [words[:_WORDS_GIVEN] for words in reasons]
