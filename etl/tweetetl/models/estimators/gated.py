"""The classic recipe: for each category, a Naive Bayes gate and then a linear regression."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Flags, Floats, Ints, whole
from ...options import Option, Settings
from ...options.modelling import IgnoredWords, Names
from ...records import STRING
from ...stages.stopwords import stop_list
from ...stages.text import clean_texts
from .. import linear
from ..estimator import Estimator
from ..features.hashing import Features, Recipe, extract
from ..features.metadata import number
from ..features.tokens import FUNCTION_WORDS, Tokens, split_words
from ..files import Array, Arrays, add_prefix, strip_prefix
from ..posts import Posts
from . import nb

MARKERS = ("price", "url", "length", "author")
_LEAST_REVIEWS, _CLEARLY_USEFUL, _CAP, _BEST_WORDS, _QUORUM = 50, 3, 14, 1000, 0.25
# Most categories have fewer reviews than words, so least squares alone would have no one answer.
_PENALTY = 100.0


class Gated(Estimator):
    target = "count"
    rank = 21
    recipe = Recipe(counted=True)
    axes: ClassVar = linear.AXES | {"bias": "classes", "absent": "classes", "amount.bias": "1"}

    class Options(IgnoredWords, Names, total=False):
        drop_function_words: Annotated[bool, Option("Remove pronouns, articles and the like.")]
        drop_common: Annotated[
            int, Option("Remove words among both classes' N commonest.", 0, least=0)
        ]
        min_count: Annotated[int, Option("Remove words used fewer times.", 1, least=0)]
        markers: Annotated[Sequence[str], Option("Tokens to add.", MARKERS, python_only=True)]

    def fit(self, posts: Posts) -> Arrays:
        """A model for each large category, under its number, and last a model of every post."""
        votes, tokens = posts.labels, _tokens(posts.rows, self.settings["markers"])
        features = extract(tokens.only(_vocabulary(tokens, votes, self.settings)), self.recipe)
        sizes = Counter(whole(posts.rows["categories"]).flatten().to_pylist())
        categories = sorted(name for name, size in sizes.items() if size > _LEAST_REVIEWS)
        self.meta |= {"categories": categories, "markers": list(self.settings["markers"])}
        post, model = _memberships(posts.rows, categories)
        arrays = add_prefix(str(len(categories)), _fit_one(features, votes))
        for at in range(len(categories)):
            members = np.isin(np.arange(len(posts)), post[model == at])
            arrays |= add_prefix(str(at), _fit_one(features.take(members), votes[members]))
        return arrays

    def scores(self, posts: Posts) -> Array:
        """The mean amount by the categories that find a post useful, if enough of them do."""
        features = extract(_tokens(posts.rows, self.meta["markers"]), self.recipe)
        post, model = _memberships(posts.rows, self.meta["categories"])
        useful, amount = np.zeros((2, len(post)))
        for at in np.unique(model).tolist():
            members, which = np.unique(post[model == at], return_inverse=True)
            theirs = features.take(np.isin(np.arange(len(posts)), members))
            gate, line = (
                strip_prefix(f"{at}.gate", self.arrays),
                strip_prefix(f"{at}.amount", self.arrays),
            )
            odds = nb.log_probabilities(linear.Weights(gate), gate["absent"], theirs)
            useful[model == at] = odds.argmax(1)[which]
            amount[model == at] = (linear.Weights(line).sums(theirs) + line["bias"])[which, 0]
        ayes, voters, total = (
            np.bincount(post, x, len(posts)) for x in (useful, None, useful * amount.clip(0, _CAP))
        )
        return np.where(ayes >= _QUORUM * voters, total / np.maximum(ayes, 1), 0)


def _tokens(posts: pa.Table, markers: Sequence[str]) -> Tokens:
    """The posts' words, and a token such as <price> or <length7> for each marker."""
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


def _vocabulary(tokens: Tokens, votes: Floats, settings: Settings) -> Flags:
    """For each token, whether it stays."""
    size = len(tokens.words)
    common = np.ones(size, bool)
    for members in (votes == 0, votes >= _CLEARLY_USEFUL):
        counts = np.bincount(tokens.word[members[tokens.row]], minlength=size)
        common &= np.argsort(np.argsort(-counts, kind="stable")) < settings["drop_common"]
    wanted = ~common & (np.bincount(tokens.word, minlength=size) >= settings["min_count"])
    marker = pc.starts_with(tokens.words, "<").to_numpy(zero_copy_only=False)
    removed = [stop_list(settings[name])[0] for name in ("stopwords", "names")]
    removed.append(pa.array(FUNCTION_WORDS.split() * settings["drop_function_words"], STRING))
    return (wanted | marker)[tokens.word] & ~tokens.among(pa.concat_arrays(removed))


def _fit_one(features: Features, votes: Floats) -> Arrays:
    """A gate, which tells posts with no votes from clearly useful ones, and an amount."""
    from sklearn.feature_selection import chi2
    from sklearn.linear_model import Ridge

    clear, voted = (votes == 0) | (votes >= _CLEARLY_USEFUL), votes > 0
    sure, useful = features.take(clear), voted[clear].astype(np.int64)
    sizes = np.bincount(useful, minlength=2)
    gate = nb.weights_of([nb.Tally.of(sure, useful)], sizes, "multinomial", 1.0)
    keys = np.append(np.uint64(0), gate["keys"])
    if 0 < useful.sum() < len(useful):
        separation = np.nan_to_num(chi2(sure.matrix(keys), useful)[0])
        keys = np.sort(keys[np.argsort(-separation, kind="stable")[:_BEST_WORDS]])
    weights, level = np.zeros(len(keys)), 0.0
    if voted.any():
        x, y = features.take(voted).matrix(keys), np.minimum(votes[voted], _CAP)
        fitted = Ridge(_PENALTY).fit(x, y)
        weights, level = fitted.coef_, fitted.intercept_
    amount = linear.pack(keys, np.zeros(len(keys), int), weights) | {"bias": np.array([level])}
    return add_prefix("gate", gate) | add_prefix("amount", amount)


def _memberships(posts: pa.Table, categories: Sequence[str]) -> tuple[Ints, Ints]:
    """Pairs of a post and a model. The last model is the global one, for all other categories."""
    lists = whole(posts["categories"])
    post = pc.list_parent_indices(lists).to_numpy()
    last = len(categories)
    model = pc.index_in(lists.flatten(), pa.array(categories, STRING)).fill_null(last).to_numpy()
    without = np.setdiff1d(np.arange(len(posts)), post)
    return np.append(post, without), np.append(model, np.full(len(without), last))
