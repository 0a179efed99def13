"""A decision tree on whether words are present, grown by scikit-learn."""

import warnings

import numpy as np

from ...arrays import among, combine
from ..features import Features, Recipe
from ..files import Array, Arrays
from .learner import Examples, Learner, Parameters

_MOST_LEAVES = 2000


def _fit(examples: Examples, parameters: Parameters) -> Arrays:
    from sklearn.tree import DecisionTreeClassifier

    features, labels, _ = examples
    keys, uses = np.unique(features.key[features.flat()[1]], return_counts=True)
    keys = np.append(np.uint64(0), keys[uses > 1])  # Never empty, which scikit-learn refuses.
    grower = DecisionTreeClassifier(
        min_samples_leaf=parameters["leaf_size"], max_leaf_nodes=_MOST_LEAVES, random_state=0
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        tree = grower.fit(features.matrix(keys), labels).tree_
    # One imaginary text in each node, spread like the root's, keeps any city from being impossible.
    counts = np.full((tree.node_count, examples.cities), 1e-3)
    counts[:, grower.classes_] = tree.value[:, 0] * tree.n_node_samples[:, None] + tree.value[0, 0]
    return {
        "key": keys[tree.feature.clip(0)],
        "children": np.stack([tree.children_left, tree.children_right]),
        "scores": np.log(counts / counts.sum(1, keepdims=True)).astype(np.float16),
    }


def _scores(arrays: Arrays, features: Features) -> Array:
    row, feature = features.flat()
    present = np.sort(combine(features.key[feature], row.astype(np.uint64)))
    children, node = arrays["children"], np.zeros(features.height, np.int64)
    moving = np.arange(features.height)
    for _ in range(children.shape[1]):
        if not len(moving := moving[children[0, node[moving]] >= 0]):
            break
        has = among(combine(arrays["key"][node[moving]], moving.astype(np.uint64)), present)
        node[moving] = children[has.astype(int), node[moving]]
    return arrays["scores"][node].astype(float)


LEARNER = Learner(
    lambda _: Recipe(),
    _fit,
    _scores,
    [{"leaf_size": size} for size in (3, 1, 10)],
    concurrent=False,
)
