"""The default: gradient boosting on length, structure, stars, age, author history and wording."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats, Keys, whole
from .. import holdout
from ..cities import linear
from ..features import Features, Recipe, extract
from ..files import Array, Arrays, under, within
from ..tokens import Tokeniser
from .posts import number

_PATTERNS = [
    r"\n+",
    r"[.!?]+\s",
    "!",
    r"\?",
    r"\d+",
    r"[$£€]\d",
    r"[A-Z]{3,}",
    r"\bI\b",
    r"[()]",
    '"',
    "https?:|www",
    "#",
    "@",
]
_KNOWN = [
    "stars",
    "followers",
    "author_reviews",
    "author_votes",
    "author_stars",
    "business_reviews",
    "business_stars",
]
_BAGS, _FOLDS, _WORD_PENALTY = 5, 5, 3.0


def _columns(posts: pa.Table, last_day: float) -> Array:
    text = whole(posts["text"])
    known = {name: number(posts, name) for name in _KNOWN}
    length = pc.utf8_length(text).to_numpy() + 1.0
    age = (last_day - number(posts, "day")).clip(0)
    # Shrunk towards one vote a review, so that a short history counts for little.
    history = known["author_reviews"].clip(0)
    shrunk = (np.nan_to_num(known["author_votes"]) * history + 3) / (history + 3)
    columns = [
        *known.values(),
        length,
        age,
        shrunk,
        shrunk * np.sqrt(length),
        shrunk * np.sqrt(length * (age + 30)),
    ]
    columns += [known["stars"] - known[name] for name in ("business_stars", "author_stars")]
    columns += [pc.count_substring_regex(text, pattern).to_numpy() for pattern in _PATTERNS]
    return np.column_stack(columns)


def _words(posts: pa.Table) -> Features:
    return extract(Tokeniser()(whole(posts["text"])), Recipe())


def _fit_words(features: Features, target: Floats) -> Arrays:
    from sklearn.linear_model import Ridge

    keys, uses = np.unique(features.key[features.flat()[1]], return_counts=True)
    keys = np.append(np.uint64(0), keys[uses > 2])
    x = features.matrix(keys) * features.scales()[:, None]
    fitted = Ridge(_WORD_PENALTY, solver="sparse_cg").fit(x.tocsr(), target)
    return linear.pack(keys, np.zeros(len(keys), int), fitted.coef_, np.array([fitted.intercept_]))


def _logged(x: Array) -> Array:
    return np.sign(x) * np.log1p(4 * np.abs(x))


def _fit_line(x: Array, votes: Floats) -> Arrays:
    """A power law, which goes on rising for authors more popular than any that the trees saw."""
    from sklearn.linear_model import PoissonRegressor

    centre, spread = np.nanmean(_logged(x), 0), np.nanstd(_logged(x), 0) + 1e-6
    solver = PoissonRegressor(alpha=0.01, max_iter=500)
    solver.fit(np.nan_to_num((_logged(x) - centre) / spread), votes)
    return {"centre": centre, "spread": spread, "weights": solver.coef_, "level": solver.intercept_}


def _along(line: Arrays, x: Array) -> Floats:
    standard = np.nan_to_num((_logged(x) - line["centre"]) / line["spread"])
    return (standard.clip(-8, 8) * line["weights"]).sum(1) + line["level"]


def _forest(boosters: list[Any]) -> Arrays:
    """scikit-learn has no public way to these trees, and we will not store a pickle."""
    trees = [tree.nodes for booster in boosters for (tree,) in booster._predictors]
    sizes = [len(tree) for tree in trees]
    roots, nodes = np.cumsum(sizes) - sizes, np.concatenate(trees)
    children = np.stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)
    return {
        "roots": roots,
        "children": np.where(nodes["is_leaf"], np.arange(len(nodes)), children),
        "column": nodes["feature_idx"].copy(),
        "threshold": nodes["num_threshold"].copy(),
        "missing_left": nodes["missing_go_to_left"].astype(bool),
        "value": nodes["value"] / len(boosters),
        "base": np.mean([booster._baseline_prediction.item() for booster in boosters]),
        "depth": nodes["depth"].max(),
    }


def _walk(forest: Arrays, x: Array) -> Floats:
    totals = []
    for part in np.array_split(x, len(x) // 256 + 1):
        node = np.tile(forest["roots"], (len(part), 1))
        for _ in range(min(int(forest["depth"]), 64)):
            value = np.take_along_axis(part, forest["column"][node], 1)
            left = np.where(
                np.isnan(value), forest["missing_left"][node], value <= forest["threshold"][node]
            )
            node = forest["children"][(~left).view(np.int8), node]
        totals.append(forest["value"][node].sum(1))
    return np.concatenate(totals) + forest["base"]


def fit(posts: pa.Table, votes: Floats, groups: Keys, metric: str, seed: int) -> Arrays:
    from sklearn.base import clone
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    logs, words = np.log1p(votes), _words(posts)
    # The trees must see the word model's score as it will be on posts that it has not seen.
    wording = np.full(len(votes), logs.mean())
    for held in holdout.folds(groups, _FOLDS):
        if not held.all():
            wording[held] = linear.scaled_scores(
                _fit_words(words.texts(~held), logs[~held]), words.texts(held)
            )[:, 0]
    last_day = np.nan_to_num(number(posts, "day")).max()
    x = np.column_stack([_columns(posts, last_day), wording])
    used = np.flatnonzero(~np.isnan(x).all(0))
    counting = metric == "rmse" and bool(votes.any())
    booster = HistGradientBoostingRegressor(
        loss="poisson" if counting else "squared_error",
        learning_rate=0.025,
        max_iter=240,
        max_depth=4,
        min_samples_leaf=20,
        max_features=0.3,
        l2_regularization=5,
        early_stopping=False,
    )
    bags = (clone(booster).set_params(random_state=(seed + bag) % 2**32) for bag in range(_BAGS))
    with threadpool_limits(1):  # On trees this small threads only spin, and stall a busy machine.
        boosters = [bag.fit(x[:, used], votes if counting else logs) for bag in bags]
    arrays = {"last_day": np.array(last_day), "used": used}
    if counting:
        arrays |= under("line", _fit_line(x[:, used], votes))
    return arrays | under("forest", _forest(boosters)) | under("words", _fit_words(words, logs))


def predict(arrays: Arrays, posts: pa.Table) -> Floats:
    wording = linear.scaled_scores(within("words", arrays), _words(posts))
    x = np.column_stack([_columns(posts, float(arrays["last_day"])), wording])[:, arrays["used"]]
    trees, line = _walk(within("forest", arrays), x), within("line", arrays)
    return np.exp((trees + _along(line, x)) / 2) if line else np.expm1(trees).clip(0)
