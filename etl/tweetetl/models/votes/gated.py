"""The classic recipe: for each category, a Naive Bayes gate and then a linear regression."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Flags, Floats, Ints, whole
from ...records import STRING
from ...stages.text import clean_texts
from ..cities import linear, naive_bayes
from ..features import Features, Recipe, extract
from ..files import Arrays, under, within
from ..tokens import Tokens, split_words
from .posts import number

MARKERS = ("price", "url", "length", "author")
_LEAST_REVIEWS, _CLEARLY_USEFUL, _CAP, _BEST_WORDS, _QUORUM = 50, 3, 14, 1000, 0.25
# Most categories have fewer reviews than words, so least squares alone would have no one answer.
_PENALTY = 100.0


@dataclass(frozen=True)
class Choices:
    """`removed` are words to leave out. `common` also removes that many of the commonest."""

    markers: Sequence[str] = MARKERS
    removed: Sequence[str] = ()
    common: int = 0
    min_count: int = 1


def _tokens(posts: pa.Table, markers: Sequence[str]) -> Tokens:
    text = whole(posts["text"])

    def bucket(name: str, values: Floats) -> pa.Array:
        steps = pa.array(np.floor(np.log2(values + 0.25)), from_pandas=True).cast(STRING)
        return pc.binary_join_element_wise(f"<{name}", steps, ">", "")

    def flag(name: str, pattern: str) -> pa.Array:
        return pc.if_else(pc.match_substring_regex(text, pattern), f"<{name}>", "")

    found = {
        "price": flag("price", r"[$£€] ?\d"),
        "url": flag("url", r"https?://|www\."),
        "length": bucket("length", pc.utf8_length(text).to_numpy()),
        "author": bucket("author", number(posts, "author_votes")),
    }
    parts = [clean_texts(text).text, *(found[name].fill_null("") for name in markers)]
    return split_words(pc.binary_join_element_wise(*parts, " "))


def _vocabulary(tokens: Tokens, votes: Floats, choices: Choices) -> Flags:
    """For each token, whether it stays."""
    size = len(tokens.words)
    common = np.ones(size, bool)
    for members in (votes == 0, votes >= _CLEARLY_USEFUL):
        counts = np.bincount(tokens.word[members[tokens.row]], minlength=size)
        common &= np.argsort(np.argsort(-counts, kind="stable")) < choices.common
    wanted = ~common & (np.bincount(tokens.word, minlength=size) >= choices.min_count)
    marker = pc.starts_with(tokens.words, "<").to_numpy(zero_copy_only=False)
    return (wanted | marker)[tokens.word] & ~tokens.among(pa.array(choices.removed, STRING))


def _fit_one(features: Features, votes: Floats) -> Arrays:
    from sklearn.feature_selection import chi2
    from sklearn.linear_model import Ridge

    clear, voted = (votes == 0) | (votes >= _CLEARLY_USEFUL), votes > 0
    sure, useful = features.texts(clear), voted[clear].astype(np.int64)
    tally = naive_bayes.Tally.of(sure, useful)
    gate = naive_bayes.weights(
        tally, np.bincount(useful, minlength=2), naive_bayes.PRESETS["laplace"]
    )
    keys = np.append(np.uint64(0), gate["keys"])
    if 0 < useful.sum() < len(useful):
        separation = np.nan_to_num(chi2(sure.matrix(keys), useful)[0])
        keys = np.sort(keys[np.argsort(-separation, kind="stable")[:_BEST_WORDS]])
    weights, level = np.zeros(len(keys)), 0.0
    if voted.any():
        fitted = Ridge(_PENALTY).fit(
            features.texts(voted).matrix(keys), np.minimum(votes[voted], _CAP)
        )
        weights, level = fitted.coef_, fitted.intercept_
    amount = linear.pack(keys, np.zeros(len(keys), int), weights, np.array([level]))
    return under("gate", gate) | under("amount", amount)


def _memberships(posts: pa.Table, categories: Sequence[str]) -> tuple[Ints, Ints]:
    """Pairs of a post and a model. The last model is the global one, for all other categories."""
    lists = whole(posts["categories"])
    post = pc.list_parent_indices(lists).to_numpy()
    model = (
        pc.index_in(lists.flatten(), pa.array(categories, STRING))
        .fill_null(len(categories))
        .to_numpy()
    )
    without = np.setdiff1d(np.arange(len(posts)), post)
    return np.append(post, without), np.append(model, np.full(len(without), len(categories)))


def fit(posts: pa.Table, votes: Floats, choices: Choices) -> tuple[dict[str, Any], Arrays]:
    tokens = _tokens(posts, choices.markers)
    features = extract(tokens.only(_vocabulary(tokens, votes, choices)), Recipe(counted=True))
    sizes = Counter(whole(posts["categories"]).flatten().to_pylist())
    categories = sorted(name for name, size in sizes.items() if size > _LEAST_REVIEWS)
    post, model = _memberships(posts, categories)
    arrays = under(str(len(categories)), _fit_one(features, votes))
    for at in range(len(categories)):
        members = np.isin(np.arange(len(posts)), post[model == at])
        arrays |= under(str(at), _fit_one(features.texts(members), votes[members]))
    return {"categories": categories, "markers": list(choices.markers)}, arrays


def predict(meta: dict[str, Any], arrays: Arrays, posts: pa.Table) -> Floats:
    features = extract(_tokens(posts, meta["markers"]), Recipe(counted=True))
    post, model = _memberships(posts, meta["categories"])
    useful, amount = np.zeros((2, len(post)))
    for at in np.unique(model).tolist():
        members, which = np.unique(post[model == at], return_inverse=True)
        theirs, fitted = (
            features.texts(np.isin(np.arange(len(posts)), members)),
            within(str(at), arrays),
        )
        useful[model == at] = naive_bayes.scores(within("gate", fitted), theirs).argmax(1)[which]
        line = within("amount", fitted)
        amount[model == at] = (linear.weighted_sums(line, theirs)[0][:, 0] + line["bias"])[which]
    ayes, voters, total = (
        np.bincount(post, x, len(posts)) for x in (useful, None, useful * amount.clip(0, _CAP))
    )
    return np.where(ayes >= _QUORUM * voters, total / np.maximum(ayes, 1), 0)
