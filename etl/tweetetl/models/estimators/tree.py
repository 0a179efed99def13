"""A decision tree on whether words are present, grown by scikit-learn."""

import warnings
from typing import Annotated, ClassVar

import numpy as np

from ...arrays import among, combine
from ...options import Option
from ...options.modelling import Wording
from ..estimator import Estimator
from ..files import Array, Arrays
from ..posts import Posts

_MOST_LEAVES = 2000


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
        grower = DecisionTreeClassifier(
            min_samples_leaf=leaf_size, max_leaf_nodes=_MOST_LEAVES, random_state=0
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            tree = grower.fit(features.matrix(keys), posts.labels).tree_
        # One imaginary post in each node, spread like the root's, keeps every city possible.
        shares, counts = (
            tree.value[:, 0],
            np.full((tree.node_count, len(self.meta["cities"])), 1e-3),
        )
        counts[:, grower.classes_] = shares * tree.n_node_samples[:, None] + shares[0]
        return {
            "key": keys[tree.feature.clip(0)],
            "children": np.stack([tree.children_left, tree.children_right]),
            "scores": np.log(counts / counts.sum(1, keepdims=True)).astype(np.float16),
        }

    def scores(self, posts: Posts) -> Array:
        features = posts.features(self.recipe)
        row, feature = features.flat()
        present = np.sort(combine(features.key[feature], row.astype(np.uint64)))
        children, node = self.arrays["children"], np.zeros(len(posts), np.int64)
        moving = np.arange(len(posts))
        for _ in range(children.shape[1]):
            if not len(moving := moving[children[0, node[moving]] >= 0]):
                break
            has = among(
                combine(self.arrays["key"][node[moving]], moving.astype(np.uint64)), present
            )
            node[moving] = children[has.astype(int), node[moving]]
        return self.arrays["scores"][node].astype(float)
