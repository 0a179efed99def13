"""Cover the marked cells of a grid with a few discs, and as little else as possible."""

import numpy as np

from ..arrays import Bools, Floats, Ints, spread

MAX_CIRCLES = 64
SEEDS = 64
SEED_RADII = 7
SEEDS_REFINED = 2
PASSES = 3
MIN_RADIUS = 1.0
MIN_STEP = 0.25
MOVES = np.array([(x, y, r) for x in (0, -1, 1) for y in (0, -1, 1) for r in (0, -1, 1)], float)


class _Grid:
    """A score for each cell, and how many discs cover it. A disc is (column, row, radius)."""

    def __init__(self, score: Floats) -> None:
        self.score = score
        self.layers = np.zeros(score.shape, np.int16)
        # Running sums along the rows make a disc's gain cost its height, not its area.
        self.sums = np.pad(score.cumsum(axis=1), ((0, 0), (1, 0)))

    def gains(self, discs: Floats) -> Floats:
        """For each disc, the total score of the uncovered cells in it; -inf if off the grid."""
        disc, row, left, right = self._row_spans(discs)
        row *= self.sums.shape[1]
        chords = self.sums.take(row + right) - self.sums.take(row + left)
        # The land beyond the grid is outside too, so a disc may not leave it.
        x, y, radius = discs.T
        height, width = self.score.shape
        room = np.minimum(np.minimum(x + 1, width - x), np.minimum(y + 1, height - y))
        return np.where(radius <= room, np.bincount(disc, chords, len(discs)), -np.inf)

    def paint(self, disc: Floats, layers: int) -> None:
        """Add a disc to the grid if `layers` is 1, or remove it if -1."""
        _, rows, left, right = self._row_spans(disc[None])
        columns = np.arange(self.score.shape[1])
        self.layers[rows] += layers * ((columns >= left[:, None]) & (columns < right[:, None]))
        self.sums[rows, 1:] = (self.score[rows] * (self.layers[rows] == 0)).cumsum(axis=1)

    def _row_spans(self, discs: Floats) -> tuple[Ints, Ints, Ints, Ints]:
        """For each row that each disc crosses: the disc, the row, and the columns left:right."""
        x, y, radius = discs.T
        height, width = self.score.shape
        first = np.maximum(np.ceil(y - radius), 0).astype(np.intp)
        last = np.minimum(np.floor(y + radius), height - 1).astype(np.intp)
        disc, row = spread(first, np.maximum(last - first + 1, 0))
        half = np.sqrt(np.abs((radius * radius).take(disc) - (row - y.take(disc)) ** 2))
        x = x.take(disc)
        left = np.minimum(np.maximum(np.ceil(x - half), 0), width).astype(np.intp)
        right = np.minimum(np.maximum(np.floor(x + half) + 1, 0), width).astype(np.intp)
        return disc, row, left, right


def fit_discs(inside: Bools, cost: Floats, max_discs: int, min_gain: float) -> Floats:
    """Up to `max_discs` discs that cover the `inside` cells, as rows of (column, row, radius).

    A disc gains 1 for each inside cell that it newly covers, and loses `cost` for any other. The
    best disc is added while it gains `min_gain`, and then each is moved to suit the later ones.
    """
    grid, discs = _Grid(np.where(inside, 1.0, -cost)), list[Floats]()
    random, targets = np.random.default_rng(0), np.flatnonzero(inside)
    for _ in range(PASSES):
        misses = 0
        while len(discs) < max_discs and misses < 3:
            uncovered = targets[grid.layers.take(targets) == 0]
            if not len(uncovered):
                break
            disc, gain = _best_new_disc(grid, uncovered, random)
            if gain < min_gain and discs:
                misses += 1
            else:
                discs.append(disc)
                grid.paint(disc, 1)
        discs = _refit(grid, discs, min_gain)
    return np.array(discs)


def _best_new_disc(
    grid: _Grid, uncovered: Ints, random: np.random.Generator
) -> tuple[Floats, float]:
    """The best disc found by starting from random uncovered cells, and its gain."""
    row, column = np.divmod(random.choice(uncovered, SEEDS), grid.score.shape[1])
    radii = np.geomspace(MIN_RADIUS, max(np.sqrt(len(uncovered) / np.pi), MIN_RADIUS), SEED_RADII)
    seeds = np.column_stack(
        [column.repeat(SEED_RADII), row.repeat(SEED_RADII), np.tile(radii, SEEDS)]
    )
    best = np.argsort(-grid.gains(seeds), kind="stable")[:SEEDS_REFINED]
    return max((_hill_climb(grid, seed) for seed in seeds[best]), key=lambda found: found[1])


def _hill_climb(grid: _Grid, disc: Floats) -> tuple[Floats, float]:
    """Move and resize a disc until its gain stops rising. Returns the disc and its gain."""
    step = max(disc[2] / 4, 1.0)
    while True:
        options = disc + step * MOVES
        options[:, 2] = np.maximum(options[:, 2], MIN_RADIUS)
        gains = grid.gains(options)
        # The first move is to stay, so it wins a tie.
        best = gains.argmax()
        disc = options[best]
        if best == 0 and (step := step / 2) < MIN_STEP:
            return disc, float(gains[best])


def _refit(grid: _Grid, discs: list[Floats], min_gain: float) -> list[Floats]:
    """Improve each disc in turn, given the others, and drop those that gain under `min_gain`."""
    kept: list[Floats] = []
    for old in discs:
        grid.paint(old, -1)
        disc, gain = _hill_climb(grid, old)
        if gain >= min_gain or (old is discs[-1] and not kept):
            kept.append(disc)
            grid.paint(disc, 1)
    return kept
