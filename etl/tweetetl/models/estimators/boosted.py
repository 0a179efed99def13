"""The default for counts: boosted trees on length, structure, stars, age, author and wording."""

from typing import Annotated, ClassVar, Literal, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats, whole
from ...options import Option
from .. import holdout, linear
from ..estimator import Estimator
from ..features.hashing import Features
from ..features.metadata import number
from ..files import Array, Arrays, add_prefix, strip_prefix
from ..posts import Posts

# A post's structure is how often each of these occurs in it.
_PATTERNS = r"""\n+  [.!?]+\s  !  \?  \d+  [$£€]\d  [A-Z]{3,}  \bI\b  [()]  "  https?:|www  #  @"""
_KNOWN = "stars followers author_reviews author_votes author_stars business_reviews business_stars"
_FOLDS, _WORD_PENALTY = 5, 3.0
_TREES, _LEARNING_RATE, _DEPTH = 400, 0.015, 4
_ROWS_A_TREE = 10_000  # Each tree sees half of the rows, up to this many.
_MISSING = -1e30  # Below every number, so that what is unknown goes left.


class Boosted(Estimator):
    target = "count"
    rank = 20
    axes: ClassVar = linear.AXES | {"bias": "1", "children": "2 nodes"}
    axes |= dict.fromkeys(["column", "threshold", "missing_left", "value"], "nodes")
    axes |= dict.fromkeys(["centre", "spread", "weights"], "columns")

    class Options(TypedDict, total=False):
        metric: Annotated[Literal["rmsle", "rmse"], Option("What to minimise.", "rmsle")]

    def fit(self, posts: Posts) -> Arrays:
        votes, seed, words = posts.labels, self.settings["seed"], posts.features(self.recipe)
        logs = np.log1p(votes)
        # The trees must see the word model's score as it will be on posts that it has not seen.
        wording = np.full(len(votes), logs.mean())
        for held in holdout.folds(holdout.shuffled_groups(posts.rows, seed), _FOLDS):
            fitted = linear.Weights(_fit_words(words.take(~held), logs[~held]))
            wording[held] = fitted.scaled_sums(words.take(held))[:, 0]
        last_day = np.nan_to_num(number(posts.rows, "day")).max()
        x = np.column_stack([_columns(posts.rows, last_day), wording])
        used = np.flatnonzero(~np.isnan(x).all(0))
        arrays = {"last_day": np.array(last_day), "used": used}
        if poisson := self.parameters["metric"] == "rmse" and bool(votes.any()):
            arrays |= add_prefix("line", _fit_line(x[:, used], votes))
        forest = _fit_forest(x[:, used], votes if poisson else logs, poisson, seed)
        return arrays | add_prefix("forest", forest) | add_prefix("words", _fit_words(words, logs))

    def scores(self, posts: Posts) -> Array:
        arrays = self.arrays
        wording = linear.Weights(strip_prefix("words", arrays)).scaled_sums(
            posts.features(self.recipe)
        )
        x = np.column_stack([_columns(posts.rows, float(arrays["last_day"])), wording])
        x, line = x[:, arrays["used"]], strip_prefix("line", arrays)
        trees = _forest_values(strip_prefix("forest", arrays), x)
        return np.exp((trees + _line_values(line, x)) / 2) if line else np.expm1(trees).clip(0)


def _columns(rows: pa.Table, last_day: float) -> Array:
    """Posts by the numbers that describe them. Age runs to `last_day`."""
    text = whole(rows["text"])
    known = {name: number(rows, name) for name in _KNOWN.split()}
    length = pc.utf8_length(text).to_numpy() + 1.0
    age = (last_day - number(rows, "day")).clip(0)
    # Shrunk towards one vote a review, so that a short history counts for little.
    history = known["author_reviews"].clip(0)
    usual = (np.nan_to_num(known["author_votes"]) * history + 3) / (history + 3)
    columns = [*known.values(), length, age, usual]
    columns += [usual * np.sqrt(length), usual * np.sqrt(length * (age + 30))]
    columns += [known["stars"] - known[name] for name in ("business_stars", "author_stars")]
    columns += [pc.count_substring_regex(text, one).to_numpy() for one in _PATTERNS.split()]
    return np.column_stack(columns)


def _fit_words(features: Features, target: Floats) -> Arrays:
    """A ridge regression on words, as a linear model's arrays."""
    from sklearn.linear_model import Ridge

    keys = features.common_keys(3)
    x = features.matrix(keys) * features.scales()[:, None]
    fitted = Ridge(_WORD_PENALTY, solver="sparse_cg").fit(x.tocsr(), target)
    weights = linear.pack(keys, np.zeros(len(keys), int), fitted.coef_)
    return weights | {"bias": np.array([fitted.intercept_])}


def _logged(x: Array) -> Array:
    return np.sign(x) * np.log1p(4 * np.abs(x))


def _fit_line(x: Array, votes: Floats) -> Arrays:
    """A power law, which goes on rising for authors more popular than any that the trees saw."""
    from sklearn.linear_model import PoissonRegressor

    centre, spread = np.nanmean(_logged(x), 0), np.nanstd(_logged(x), 0) + 1e-6
    solver = PoissonRegressor(alpha=0.01, max_iter=500)
    solver.fit(np.nan_to_num((_logged(x) - centre) / spread), votes)
    return {"centre": centre, "spread": spread, "weights": solver.coef_, "level": solver.intercept_}


def _line_values(line: Arrays, x: Array) -> Floats:
    standard = np.nan_to_num((_logged(x) - line["centre"]) / line["spread"])
    return (standard.clip(-8, 8) * line["weights"]).sum(1) + line["level"]


def _fit_forest(x: Array, y: Floats, poisson: bool, seed: int) -> Arrays:
    """Trees, each fitted to what the earlier ones missed. They add up to y, or its log if Poisson.

    scikit-learn's booster for counts has no public way to its trees, and a model holds no pickle.
    """
    from sklearn.tree import DecisionTreeRegressor

    rng, x = np.random.default_rng(seed), np.nan_to_num(x, nan=_MISSING).astype(np.float32)
    base = np.log(y.mean()) if poisson else y.mean()
    total, trees = np.full(len(y), base), []
    for _ in range(_TREES):
        rows = rng.choice(len(y), min(len(y) // 2, _ROWS_A_TREE), replace=False)
        expected = np.exp(total[rows]) if poisson else total[rows]
        weight = expected if poisson else np.ones(len(rows))
        grower = DecisionTreeRegressor(max_depth=_DEPTH, min_samples_leaf=20, max_features=0.3)
        grower.set_params(random_state=rng.integers(2**32))
        grower.fit(x[rows], (y[rows] - expected) / weight, weight)
        total += _LEARNING_RATE * grower.predict(x)
        trees.append(grower.tree_)

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name).ravel() for tree in trees])

    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum(sizes) - sizes
    children = np.stack([joined("children_left"), joined("children_right")])
    return {
        "roots": roots,
        "children": np.where(
            children < 0, np.arange(sum(sizes)), children + np.repeat(roots, sizes)
        ),
        "column": joined("feature").clip(0),
        "threshold": joined("threshold"),
        "missing_left": np.ones(sum(sizes), bool),
        "value": _LEARNING_RATE * joined("value"),
        "base": base,
        "depth": np.array(_DEPTH),
    }


def _forest_values(forest: Arrays, x: Array) -> Floats:
    """For each row, the sum of the leaves that it reaches. A leaf is its own child."""
    totals = []
    for part in np.array_split(x, len(x) // 256 + 1):
        node = np.tile(forest["roots"], (len(part), 1))
        for _ in range(min(int(forest["depth"]), 64)):
            value = np.take_along_axis(part, forest["column"][node], 1)
            below = value <= forest["threshold"][node]
            left = np.where(np.isnan(value), forest["missing_left"][node], below)
            node = forest["children"][(~left).view(np.int8), node]
        totals.append(forest["value"][node].sum(1))
    return np.concatenate(totals) + forest["base"]
