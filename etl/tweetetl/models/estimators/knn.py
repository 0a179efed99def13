"""Nearest neighbours by the cosine of TF-IDF vectors."""

from functools import cached_property
from itertools import pairwise
from typing import Annotated, ClassVar

import numpy as np

from ...options import Option
from ...options.modelling import Wording
from ..estimator import Estimator
from ..files import Array, Arrays
from ..matrices import STORED_AXES, Matrix, from_arrays, rows_of, scaled, to_arrays, with_values
from ..posts import Posts

_CLOSENESS_POWER = 3  # A close neighbour outvotes many distant ones.
_POSTS_AT_ONCE = 256
# A post's words are searched for from the rarest, until they have this many uses in training.
_ENOUGH_USES = 5000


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

    @cached_property
    def _posts_of_words(self) -> Matrix:
        return _unit_rows(from_arrays(self.arrays)).T.tocsr()

    def scores(self, posts: Posts) -> Array:
        arrays, k = self.arrays, int(self.arrays["k"])
        vectors = posts.features(self.recipe).matrix(arrays["keys"])
        vectors.data *= arrays["idf"][vectors.indices]
        vectors = _rarest(_unit_rows(vectors), np.diff(self._posts_of_words.indptr))
        votes = np.zeros((len(posts), len(arrays["prior"])))
        for start in range(0, len(posts), _POSTS_AT_ONCE):
            cosines = vectors[start : start + _POSTS_AT_ONCE] @ self._posts_of_words
            for post, (first, last) in enumerate(pairwise(cosines.indptr), start):
                cosine, neighbour = cosines.data[first:last], cosines.indices[first:last]
                nearest = np.argpartition(-cosine, k)[:k] if len(cosine) > k else slice(None)
                cities = arrays["labels"][neighbour[nearest]]
                np.add.at(votes[post], cities, cosine[nearest] ** _CLOSENESS_POWER)
        return np.log(votes + 0.01 * arrays["prior"])


def _unit_rows(vectors: Matrix) -> Matrix:
    return scaled(vectors, (vectors.power(2).sum(axis=1) + 1e-20) ** -0.5)


def _rarest(vectors: Matrix, uses: Array) -> Matrix:
    """Posts by words, less each post's commonest. Those would make every post a neighbour."""
    post, uses = rows_of(vectors), uses[vectors.indices]
    order = np.lexsort((uses, post))
    before = np.cumsum(uses[order]) - uses[order]
    is_needed = np.zeros(len(order), bool)
    is_needed[order] = before - before[vectors.indptr[post]] < _ENOUGH_USES
    return with_values(vectors, vectors.data * is_needed)
