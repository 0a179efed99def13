"""Find a point for each post, from its n-grams' votes for cells and their odds of zones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....arrays import Ints, softmax
from ...features.hashing import Recipe
from ...files import Array, Arrays, add_prefix, strip_prefix
from ...geometry import km, medians
from ...matrices import Matrix, from_arrays, one_hot, rows_of, to_arrays, with_values

RECIPE = Recipe(pairs=True, grams=(5,))
FOLDS = 8
AXES = {"prior": "CELLS", "cells": "CELLS 3", "region": "CELLS", "blend": "3"}
AXES |= {"regions": "regions 3", "zone": "regions", "between_km": "regions regions"}
_NEAR = 0.12  # A hit is within this share of the data's mean distance from its centre.
_BATCH = 2048


class Grid(NamedTuple):
    """`cells` and `regions` are points. Each cell has a `region`, and each region a `zone`.

    `between_km` is regions by regions. `scale_km` is the data's mean distance from its centre.
    """

    cells: Array
    region: Ints
    regions: Array
    zone: Ints
    between_km: Array
    scale_km: Array

    @property
    def cell_zone(self) -> Ints:
        return self.zone[self.region]


class Evidence(NamedTuple):
    votes: Matrix  # Features by cells.
    odds: Matrix  # Features by zones.
    prior: Array  # Of each cell.

    @classmethod
    def of(cls, arrays: Arrays) -> "Evidence":
        votes, odds = (from_arrays(strip_prefix(name, arrays)) for name in ("votes", "odds"))
        return cls(votes, odds, arrays["prior"])

    def arrays(self) -> Arrays:
        votes, odds = (
            add_prefix("votes", to_arrays(self.votes)),
            add_prefix("odds", to_arrays(self.odds)),
        )
        return {"prior": self.prior} | votes | odds


def zone_terms(grid: Grid, evidence: Evidence, x: Matrix) -> tuple[Matrix, Array, Array]:
    """From posts by features: votes by cell, their shares by region, and each zone's log odds.

    The log odds are in three terms, to be blended: the prior, the votes, and the n-grams' odds.
    """
    votes, prior = x @ evidence.votes, np.bincount(grid.region, evidence.prior)
    shares = (votes @ one_hot(grid.region)).toarray() + prior.astype(np.float32)
    shares /= shares.sum(axis=1, keepdims=True)
    log_prior = np.log(np.bincount(grid.zone, prior)).astype(np.float32)
    lift = np.log(shares @ one_hot(grid.zone)) - log_prior
    terms = np.broadcast_arrays(log_prior, lift, (x @ evidence.odds).toarray())
    return votes, shares, np.stack(terms, axis=-1)


def zone_factors(terms: Array, blend: Array) -> Array:
    """Posts by zones: what to multiply shares of the votes by, to get probabilities."""
    return softmax((terms * blend).sum(-1)) / np.exp(terms[..., 0] + terms[..., 1])


def locate(
    grid: Grid, evidence: Evidence, x: Matrix, blend: Array, pulls: Sequence[float]
) -> Array:
    """For each pull, and each row of x: a point, its region's probability, and a measure of doubt.

    The region has the least expected distance, less `pull` times the chance of a hit. With no
    pull, a text that fits two cities lands between them.
    """
    distance = grid.between_km / grid.scale_km.astype(np.float32)
    hit = 1 / (1 + (distance / _NEAR) ** 4)
    costs = [(distance - pull * hit).astype(float) for pull in pulls]
    region_priors = one_hot(grid.region, values=evidence.prior).T.tocsr()
    found = np.empty((len(pulls), x.shape[0], 5))
    for start in range(0, x.shape[0], _BATCH):
        batch = slice(start, start + _BATCH)
        votes, shares, terms = zone_terms(grid, evidence, x[batch])
        p = shares * zone_factors(terms, blend)[:, grid.zone]
        for at, cost in enumerate(costs):
            best = (p @ cost).argmin(axis=1)
            here = grid.region[votes.indices] == best[rows_of(votes)]
            inside = with_values(votes, votes.data * here) + region_priors[best]
            inside.sort_indices()
            row, cells = rows_of(inside), grid.cells[inside.indices]
            weight, chance = inside.data.astype(float), p[np.arange(len(p)), best]
            point = medians(cells, weight**2, row, steps=5)
            # Doubt is the expected square root of the error: by cell nearby, and by region beyond.
            near = np.bincount(row, weight * km(cells, point[row]) ** 0.5) / np.bincount(
                row, weight
            )
            doubt = (p * np.sqrt(grid.between_km[best])).sum(axis=1) + near * chance
            found[at, batch] = np.column_stack([point, chance.clip(0, 1), doubt])
    return found
