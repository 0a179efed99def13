"""Nearest neighbours by the cosine of TF-IDF vectors, searched by scikit-learn."""

from typing import Any

import numpy as np

from ...arrays import distinct
from ..features import Features, Recipe
from ..files import Array, Arrays
from .learner import Examples, Learner, Parameters

_CLOSENESS_POWER = 3  # A close neighbour outvotes many distant ones.


def _vectors(features: Features, arrays: Arrays) -> Any:
    matrix = features.matrix(arrays["keys"])
    matrix.data *= arrays["idf"][matrix.indices]
    return matrix


def _fit(examples: Examples, parameters: Parameters) -> Arrays:
    features, labels, _ = examples
    keys = distinct(np.append(np.uint64(0), features.key[features.used()]))
    uses = np.bincount(features.matrix(keys).indices, minlength=len(keys))
    arrays = {"keys": keys, "idf": np.log((len(labels) + 2) / (uses + 1)).astype(np.float32)}
    from ..matrices import to_arrays

    return (
        arrays
        | to_arrays(_vectors(features, arrays))
        | {
            "labels": labels,
            "prior": (np.bincount(labels, minlength=examples.cities) + 0.1) / len(labels),
            "k": np.array(min(parameters["k"], len(labels))),
        }
    )


def _scores(arrays: Arrays, features: Features) -> Array:
    from sklearn import config_context
    from sklearn.neighbors import NearestNeighbors

    from ..matrices import from_arrays

    labels, width = arrays["labels"], len(arrays["prior"])
    known = from_arrays(arrays)
    search = NearestNeighbors(n_neighbors=int(arrays["k"]), metric="cosine", algorithm="brute")
    with config_context(working_memory=64):
        distance, neighbour = search.fit(known).kneighbors(_vectors(features, arrays))
    cells = np.arange(features.height)[:, None] * width + labels[neighbour]
    closeness = (1 - distance).clip(0) ** _CLOSENESS_POWER
    votes = np.bincount(cells.ravel(), closeness.ravel(), features.height * width)
    return np.log(votes.reshape(-1, width) + 0.01 * arrays["prior"])


LEARNER = Learner(lambda _: Recipe(), _fit, _scores, [{"k": k} for k in (25, 5, 100)])
