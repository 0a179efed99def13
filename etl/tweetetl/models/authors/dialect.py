"""Which zone an author's words suggest, by ridge regression on the words that keep to few zones."""

import numpy as np

from ...arrays import Ints, Keys
from ..features.hashing import Features
from ..files import Array, Arrays
from ..matrices import Matrix, binary, one_hot, rows_of, sum_by, with_values
from ..ridge_solver import Problem, solve

AXES = {"keys": "features", "worth": "features", "weights": "features zones", "bias": "zones"}
_PENALTY = 5
_LEAST_AUTHORS, _MOST_WORDS = 3, 100_000
_DOUBT = 100  # A word's locality is believed half once this many authors use it.
_LEAST_LOCALITY = 0.003


def _locality(counts: Matrix, prior: Array, kernel: Array) -> Array:
    """For words by zones: how much closer two of a word's users are than any two authors."""
    around = kernel @ prior
    closeness = kernel / np.sqrt(np.outer(around, around))
    closeness += prior @ closeness @ prior - np.add.outer(*[closeness @ prior] * 2)
    closeness /= np.sqrt(2 * prior @ closeness**2 @ prior) + 1e-9
    users = counts.sum(axis=1)
    pairs = counts.multiply(counts @ closeness).sum(axis=1) - counts @ closeness.diagonal()
    return (pairs / (users * (users - 1 + _DOUBT))).clip(0)


def _vectors(uses: Matrix, worth: Array) -> Matrix:
    """Authors by words, at about unit length."""
    values, author = (1 + np.log(uses.data)) * worth[uses.indices], rows_of(uses)
    lengths = np.sqrt(np.bincount(author, values**2) + 1)
    return with_values(uses, values / lengths[author])


def fit(features: Features, zone: Ints, kernel: Array) -> Arrays:
    """From each author's counted words and zone, and how close each zone is to each."""
    keys: Keys = features.common_keys(_LEAST_AUTHORS)
    uses, zones = features.matrix(keys), len(kernel)
    counts = sum_by(zone, binary(uses.copy()), zones).T.tocsr()
    users = counts.sum(axis=1)
    used = np.flatnonzero(users >= _LEAST_AUTHORS)
    prior = (np.bincount(zone, minlength=zones) + 0.5) / (len(zone) + 0.5 * zones)
    locality = _locality(counts[used], prior, kernel) + _LEAST_LOCALITY
    best = np.sort(np.argsort(-locality * users[used], kind="stable")[:_MOST_WORDS])
    used = used[best]
    worth = np.sqrt(locality[best] / _LEAST_LOCALITY) * np.log((len(zone) + 1) / users[used])
    x = _vectors(uses[:, used], worth)
    weights, bias = solve(Problem(x.dot, x.T.dot, _PENALTY), one_hot(zone, zones).toarray())
    return {"keys": keys[used], "worth": worth, "weights": weights, "bias": bias - prior}


def excess(arrays: Arrays, features: Features) -> Array:
    """Authors by zones: about how much likelier than its prior each zone is."""
    x = _vectors(features.matrix(arrays["keys"]), arrays["worth"])
    return (x @ arrays["weights"] + arrays["bias"]).astype(np.float32)
