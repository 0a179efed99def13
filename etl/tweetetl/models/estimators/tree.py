"""A decision tree on whether words are present, grown by scikit-learn."""

import warnings
from typing import Annotated, ClassVar

import numpy as np

from ...arrays import Ints, distinct
from ...options import Option
from ...options.modelling import Wording
from ..estimator import Estimator
from ..files import Array, Arrays
from ..matrices import Matrix, sum_by
from ..posts import Posts

_MOST_LEAVES = 2000
_MOST_WORDS = 1000  # Every word is tried at every split, and few are ever chosen.


class Tree(Estimator):
    target = "city"
    rank = 5
    concurrent = False  # Filters of warnings are not safe in threads.
    grid: ClassVar = {"leaf_size": (1, 10)}
    axes: ClassVar = {"key": "nodes", "children": "2 nodes", "scores": "nodes CITIES"}

    class Options(Wording, total=False):
        leaf_size: Annotated[int, Option("The fewest posts in a leaf.", 3, least=1)]

    def fit(self, posts: Posts) -> Arrays:
        from sklearn.tree import DecisionTreeClassifier

        features = posts.features(self.recipe)
        keys, leaf_size = features.common_keys(2), self.parameters["leaf_size"]
        words = features.matrix(keys)
        # No more cities can be answered than there are leaves, and each one slows every split.
        largest = np.argsort(-np.bincount(posts.labels), kind="stable")[:_MOST_LEAVES]
        rows = np.flatnonzero(np.isin(posts.labels, largest))
        words, labels = words[rows], posts.labels[rows]
        chosen = _most_telling(words, labels)
        grower = DecisionTreeClassifier(
            min_samples_leaf=leaf_size, max_leaf_nodes=_MOST_LEAVES, random_state=0
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            tree = grower.fit(words[:, chosen], labels).tree_
        # One imaginary post in each node, spread like the root's, keeps every city possible.
        shares = tree.value[:, 0]
        counts = np.full((tree.node_count, len(self.meta["cities"])), 1e-3, np.float32)
        counts[:, grower.classes_] = shares * tree.n_node_samples[:, None] + shares[0]
        return {
            "key": keys[chosen][tree.feature.clip(0)],
            "children": np.stack([tree.children_left, tree.children_right]),
            "scores": np.log(counts / counts.sum(1, keepdims=True)).astype(np.float16),
        }

    def scores(self, posts: Posts) -> Array:
        keys = distinct(self.arrays["key"])
        words, column = (
            posts.features(self.recipe).matrix(keys),
            np.searchsorted(keys, self.arrays["key"]),
        )
        children, node = self.arrays["children"], np.zeros(len(posts), np.int64)
        moving = np.arange(len(posts))
        for _ in range(children.shape[1]):
            if not len(moving := moving[children[0, node[moving]] >= 0]):
                break
            has = words[moving, column[node[moving]]] > 0
            node[moving] = children[has.astype(int), node[moving]]
        return self.arrays["scores"][node].astype(float)


def _most_telling(words: Matrix, labels: Ints) -> Ints:
    """The columns of posts by words on which a first split would most lower the Gini impurity."""
    counts, prior = sum_by(labels, words.sign()), np.bincount(labels) / len(labels)
    uses = counts.sum(axis=0)
    # The squared distance between a word's counts and what the prior expects of them.
    distance = counts.power(2).sum(axis=0) - 2 * uses * (prior @ counts) + uses**2 * (prior @ prior)
    gain = distance / (uses * (len(labels) - uses) + 1)
    return np.sort(np.argsort(-gain, kind="stable")[:_MOST_WORDS])
