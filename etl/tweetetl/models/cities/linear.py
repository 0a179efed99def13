"""Sparse weights from features to classes, which all the linear models share. Needs only NumPy."""

import numpy as np

from ...arrays import Ints, Keys, ranges
from ..features import Features, locate
from ..files import Array, Arrays


def pack(key: Keys, city: Ints, weight: Array, bias: Array) -> Arrays:
    """`key` must be in order."""
    firsts = np.flatnonzero(np.diff(key, prepend=~key[:1]))
    return {
        "keys": key[firsts],
        "starts": np.append(firsts, len(key)).astype(np.uint32),
        "city": city.astype(np.uint16),
        "weight": weight.astype(np.float32),
        "bias": bias,
    }


def weighted_sums(arrays: Arrays, features: Features) -> tuple[Array, Array]:
    """Each text's sum of weights for each class, and how many known features it has."""
    width, terms = len(arrays["bias"]), len(features.starts) - 1
    at, known = locate(features.key, arrays["keys"])
    wanted = np.flatnonzero(known & features.used())
    starts = arrays["starts"][at[wanted]].astype(np.int64)
    counts = arrays["starts"][at[wanted] + 1] - starts
    entries = ranges(starts, counts)
    # Only the terms in use get a row, since this may be a few texts out of many.
    in_use = np.bincount(features.term, minlength=terms) > 0
    slot = np.cumsum(in_use) - 1
    cells = np.repeat(slot[features.owner[wanted]] * width, counts) + arrays["city"][entries]
    values = arrays["weight"][entries] * np.repeat(features.value[wanted], counts)
    per_term = np.bincount(cells, values, in_use.sum() * width).reshape(-1, width)

    sums = np.zeros((features.height, width))
    firsts = np.flatnonzero(np.diff(features.row, prepend=-1))
    if len(firsts):
        # In order of key, so that a text's sum does not depend on its neighbours in the batch.
        order = np.lexsort((features.key[features.starts[features.term]], features.row))
        sums[features.row[firsts]] = np.add.reduceat(per_term[slot[features.term[order]]], firsts)
    return sums, features.sums(known)


def scaled_scores(arrays: Arrays, features: Features) -> Array:
    return weighted_sums(arrays, features)[0] * features.scales()[:, None] + arrays["bias"]
