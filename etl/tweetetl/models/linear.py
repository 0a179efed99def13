"""Sparse weights from features to classes: how every linear model stores and applies them."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from ..arrays import Ints, Keys
from .estimator import Estimator
from .features.hashing import Features
from .files import Array, Arrays
from .matrices import from_arrays
from .posts import Posts

AXES = {"keys": "features", "starts": "features+1", "city": "entries", "weight": "entries"}


def pack(key: Keys, city: Ints, weight: Array) -> Arrays:
    """Arrays to store beside a `bias`, from a `weight` for each feature and class, by `key`."""
    firsts = np.flatnonzero(np.diff(key, prepend=~key[:1]))
    return {
        "keys": key[firsts],
        "starts": np.append(firsts, len(key)).astype(np.uint32),
        "city": city.astype(np.uint16),
        "weight": weight.astype(np.float32),
    }


def joined(packs: list[Arrays]) -> Arrays:
    """What `pack` gave for consecutive runs of keys, as one. It empties them, to save memory."""
    counts = [np.diff(one.pop("starts")) for one in packs]
    starts = np.cumsum(np.concatenate([np.zeros(1, np.uint32), *counts]), dtype=np.uint32)
    arrays = {name: np.concatenate([one.pop(name) for one in packs]) for name in list(packs[0])}
    return arrays | {"starts": starts}


class Weights:
    """What `pack` stored, as a matrix of features by classes."""

    def __init__(self, arrays: Arrays) -> None:
        self.keys, self.bias = arrays["keys"], arrays["bias"]
        starts = arrays["starts"].astype(np.int32)  # Or SciPy would widen every index to 64 bits.
        parts = {"data": arrays["weight"], "indices": arrays["city"], "indptr": starts}
        self._matrix = from_arrays(parts | {"shape": np.array([len(self.keys), len(self.bias)])})

    def sums(self, features: Features) -> Array:
        """Texts by classes: the sum of the weights of each text's features."""
        return (features.matrix(self.keys) @ self._matrix).toarray().astype(float)

    def scaled_sums(self, features: Features) -> Array:
        """The same, evened out for each text's length, plus the bias."""
        return self.sums(features) * features.scales()[:, None] + self.bias


class LinearClassifier(Estimator):
    """A model of cities whose `fit` returns what `pack` does."""

    target = "city"
    axes: ClassVar = AXES | {"bias": "CITIES", "absent": "CITIES"}

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.arrays)

    def scores(self, posts: Posts) -> Array:
        return self.weights.scaled_sums(posts.features(self.recipe))
