"""Nearest neighbours by the cosine of TF-IDF vectors, searched by scikit-learn."""

from typing import Annotated, ClassVar

import numpy as np

from ...options import Option
from ...options.modelling import Wording
from ..estimator import Estimator
from ..files import Array, Arrays
from ..matrices import STORED_AXES, from_arrays, sparse, to_arrays
from ..posts import Posts

_CLOSENESS_POWER = 3  # A close neighbour outvotes many distant ones.


class NearestNeighbours(Estimator):
    target = "city"
    rank = 6
    grid: ClassVar = {"neighbours": (5, 100)}
    axes: ClassVar = STORED_AXES | {
        "keys": "keys",
        "idf": "keys",
        "labels": "rows",
        "prior": "CITIES",
    }

    class Options(Wording, total=False):
        neighbours: Annotated[int, Option("How many of the nearest posts vote.", 25, least=1)]

    def fit(self, posts: Posts) -> Arrays:
        features, labels = posts.features(self.recipe), posts.labels
        keys = features.common_keys(1)
        vectors = features.matrix(keys)
        uses = np.bincount(vectors.indices, minlength=len(keys))
        idf = np.log((len(posts) + 2) / (uses + 1)).astype(np.float32)
        vectors.data *= idf[vectors.indices]
        prior = (np.bincount(labels, minlength=len(self.meta["cities"])) + 0.1) / len(posts)
        k = np.array(min(self.parameters["neighbours"], len(posts)))
        own: Arrays = {"keys": keys, "idf": idf, "labels": labels, "prior": prior, "k": k}
        return own | to_arrays(vectors)

    def scores(self, posts: Posts) -> Array:
        from sklearn import config_context
        from sklearn.neighbors import NearestNeighbors

        arrays, k = self.arrays, int(self.arrays["k"])
        vectors = posts.features(self.recipe).matrix(arrays["keys"])
        vectors.data *= arrays["idf"][vectors.indices]
        search = NearestNeighbors(n_neighbors=k, metric="cosine", algorithm="brute")
        with config_context(working_memory=64):
            distance, neighbour = search.fit(from_arrays(arrays)).kneighbors(vectors)
        post, city = np.repeat(np.arange(len(posts)), k), arrays["labels"][neighbour.ravel()]
        closeness = (1 - distance.ravel()).clip(0) ** _CLOSENESS_POWER
        votes = sparse(post, city, (len(posts), len(arrays["prior"])), closeness).toarray()
        return np.log(votes + 0.01 * arrays["prior"])
