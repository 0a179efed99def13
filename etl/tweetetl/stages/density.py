"""Counts of points on a coarse grid, small enough to travel with the rows and hold no position."""

import numpy as np

from ..arrays import Floats, Ints

_FINEST_DEGREES = 0.05
_MOST_CELLS = 6000
_WIDTH = 1 << 13


class Density:
    """Cells are `_FINEST_DEGREES * 2**level` wide. The order of additions changes nothing."""

    def __init__(self) -> None:
        self._level = 0
        self._cells: Ints = np.arange(0)
        self._counts: Ints = np.arange(0)
        self._waiting: list[Ints] = []

    def add(self, lat: Floats, lon: Floats) -> None:
        north, east = (((axis + 180) / _FINEST_DEGREES).astype(np.int32) for axis in (lat, lon))
        self._waiting.append(north * _WIDTH + east)
        if len(self._waiting) >= 64:
            self._settle()

    def merge(self, other: "Density") -> None:
        other._settle()
        self._absorb(other._cells, other._counts, other._level)

    def _settle(self) -> None:
        if self._waiting:
            cells, counts = np.unique(np.concatenate(self._waiting), return_counts=True)
            self._waiting = []
            self._absorb(cells, counts, 0)

    def _absorb(self, cells: Ints, counts: Ints, level: int) -> None:
        cells, counts = np.append(self._cells, cells), np.append(self._counts, counts)
        for self._level in range(max(self._level, level), 13):  # noqa: B020
            low_bits = ((1 << self._level) - 1) * (_WIDTH + 1)
            cells, which = np.unique(cells & ~low_bits, return_inverse=True)
            counts = np.bincount(which, counts).astype(np.int64)
            if len(cells) <= _MOST_CELLS:
                break
        self._cells, self._counts = cells, counts

    def cells(self) -> tuple[Floats, Floats, Ints, float]:
        """The centres of the cells, their counts, and their width in degrees."""
        self._settle()
        size = _FINEST_DEGREES * 2**self._level
        north, east = (
            axis * _FINEST_DEGREES - 180 + size / 2 for axis in np.divmod(self._cells, _WIDTH)
        )
        return north, east, self._counts, size

    def __str__(self) -> str:
        self._settle()
        numbers = [self._level, *np.diff(self._cells, prepend=0).tolist(), *self._counts.tolist()]
        return " ".join(map(str, numbers))

    @classmethod
    def parse(cls, text: str) -> "Density":
        density, numbers = cls(), np.array(text.split() or ["0"], np.int64)
        gaps, density._counts = numbers[1:].reshape(2, -1)
        density._level, density._cells = int(numbers[0]), np.cumsum(gaps)
        return density
