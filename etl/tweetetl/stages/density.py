"""Count posts on a coarse latitude and longitude grid, for the report's map.

The counts are small enough to store in a file's metadata, and hold no exact position.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Keys

_FINEST_DEGREES = 0.05
_MOST_CELLS = 6000
_WIDTH = 1 << 13
TEAMS = 31  # With one more for "no author", a point's cell and team fit in 32 bits.


class Cells(NamedTuple):
    """For each grid cell that has posts: its centre, their count, and its authors' teams.

    `teams` has a bit set for each team that posted there: see `Density`. `degrees` is the cells'
    width.
    """

    lat: Floats
    lon: Floats
    posts: Ints
    teams: Ints
    degrees: float


class Density:
    """A grid of post counts, whose cells double in width whenever there are too many.

    Each author is put in one of TEAMS teams by hash. A cell with five teams has at least five
    authors, which is all that a map must know, and a team names nobody. The order of additions
    changes nothing.
    """

    def __init__(self) -> None:
        self._level = 0
        self._cells: Ints = np.arange(0)
        self._posts: Ints = np.arange(0)
        self._teams: Ints = np.arange(0)
        self._waiting: list[Ints] = []

    def add(self, lat: Floats, lon: Floats, authors: Keys) -> None:
        """Count one post at each point. `authors` are hashes, with 0 for an unknown author."""
        north, east = (((axis + 180) / _FINEST_DEGREES).astype(np.int32) for axis in (lat, lon))
        team = np.where(authors == 0, TEAMS, authors.astype(np.uint32) % TEAMS).astype(np.int32)
        self._waiting.append((north * _WIDTH + east) * (TEAMS + 1) + team)
        if len(self._waiting) >= 64:
            self._count_waiting()

    def merge(self, other: "Density") -> None:
        other._count_waiting()
        self._add_cells(other._cells, other._posts, other._teams, other._level)

    def _count_waiting(self) -> None:
        if self._waiting:
            pairs, posts = np.unique(np.concatenate(self._waiting), return_counts=True)
            self._waiting = []
            cells, team = np.divmod(pairs.astype(np.int64), TEAMS + 1)
            self._add_cells(cells, posts, (1 << team) * (team < TEAMS), 0)

    def _add_cells(self, cells: Ints, posts: Ints, teams: Ints, level: int) -> None:
        cells, posts = np.append(self._cells, cells), np.append(self._posts, posts)
        teams = np.append(self._teams, teams)
        for self._level in range(max(self._level, level), 13):  # noqa: B020
            cells = cells & ~(((1 << self._level) - 1) * (_WIDTH + 1))
            order = np.argsort(cells, kind="stable")
            firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
            cells, posts = cells[order[firsts]], np.add.reduceat(posts[order], firsts)
            teams = np.bitwise_or.reduceat(teams[order], firsts)
            if len(cells) <= _MOST_CELLS:
                break
        self._cells, self._posts, self._teams = cells, posts, teams

    def cells(self) -> Cells:
        self._count_waiting()
        size = _FINEST_DEGREES * 2**self._level
        north, east = (
            axis * _FINEST_DEGREES - 180 + size / 2 for axis in np.divmod(self._cells, _WIDTH)
        )
        return Cells(north, east, self._posts, self._teams, size)

    def stored(self) -> dict[str, str]:
        """Return the grid as strings for a file's metadata, which `load` reads back."""
        self._count_waiting()
        numbers = [self._level, *np.diff(self._cells, prepend=0).tolist(), *self._posts.tolist()]
        return {
            "outside_cells": " ".join(map(str, numbers)),
            "outside_teams": " ".join(map(str, self._teams.tolist())),
        }

    @classmethod
    def load(cls, metadata: Mapping[str, Any]) -> "Density":
        """Read a grid that `stored` wrote. If the metadata has no teams, every cell has none."""
        density = cls()
        numbers = np.array(metadata.get("outside_cells", "0").split(), np.int64)
        gaps, density._posts = numbers[1:].reshape(2, -1)
        density._level, density._cells = int(numbers[0]), np.cumsum(gaps)
        density._teams = np.array(metadata.get("outside_teams", "").split() or 0 * gaps, np.int64)
        return density
