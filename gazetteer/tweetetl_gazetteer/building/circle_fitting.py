"""Cover the marked cells of a grid with a few discs, and as little else as possible."""

import numpy as np

from ..arrays import Bools, Floats, Ints, spread

MAX_CIRCLES = 64
SEEDS = 64
SEED_RADII = 7
CLIMBERS = 2
PASSES = 3
MIN_RADIUS = 1.0
MIN_STEP = 0.25
MOVES = np.array([(x, y, r) for x in (0, -1, 1) for y in (0, -1, 1) for r in (0, -1, 1)], float)


class _Canvas:
    """What a new disc would gain: the worth of the cells that no disc covers yet."""

    def __init__(self, worth: Floats) -> None:
        self.worth = worth
        self.layers = np.zeros(worth.shape, np.int16)
        # Running sums along the rows make a disc's gain cost its height, not its area.
        self.sums = np.pad(worth.cumsum(axis=1), ((0, 0), (1, 0)))

    def gains(self, discs: Floats) -> Floats:
        disc, row, left, right = self._chords(discs)
        row *= self.sums.shape[1]
        chords = self.sums.take(row + right) - self.sums.take(row + left)
        # The land beyond the grid is outside too, so a disc may not leave it.
        x, y, radius = discs.T
        height, width = self.worth.shape
        room = np.minimum(np.minimum(x + 1, width - x), np.minimum(y + 1, height - y))
        return np.where(radius <= room, np.bincount(disc, chords, len(discs)), -np.inf)

    def paint(self, disc: Floats, layers: int) -> None:
        _, rows, left, right = self._chords(disc[None])
        columns = np.arange(self.worth.shape[1])
        self.layers[rows] += layers * ((columns >= left[:, None]) & (columns < right[:, None]))
        self.sums[rows, 1:] = (self.worth[rows] * (self.layers[rows] == 0)).cumsum(axis=1)

    def _chords(self, discs: Floats) -> tuple[Ints, Ints, Ints, Ints]:
        x, y, radius = discs.T
        height, width = self.worth.shape
        first = np.maximum(np.ceil(y - radius), 0).astype(np.intp)
        last = np.minimum(np.floor(y + radius), height - 1).astype(np.intp)
        disc, row = spread(first, np.maximum(last - first + 1, 0))
        half = np.sqrt(np.abs((radius * radius).take(disc) - (row - y.take(disc)) ** 2))
        x = x.take(disc)
        left = np.minimum(np.maximum(np.ceil(x - half), 0), width).astype(np.intp)
        right = np.minimum(np.maximum(np.floor(x + half) + 1, 0), width).astype(np.intp)
        return disc, row, left, right


def fit_discs(inside: Bools, cost: Floats, max_discs: int, min_gain: float) -> Floats:
    """Rows of (column, row, radius). A cell inside gains 1; any other loses its `cost`.

    Adds the best disc while it gains `min_gain`, then lets each move to suit the later ones.
    """
    canvas, discs = _Canvas(np.where(inside, 1.0, -cost)), list[Floats]()
    random, targets = np.random.default_rng(0), np.flatnonzero(inside)
    for _ in range(PASSES):
        misses = 0
        while len(discs) < max_discs and misses < 3:
            uncovered = targets[canvas.layers.take(targets) == 0]
            if not len(uncovered):
                break
            disc, gain = _best_new(canvas, uncovered, random)
            if gain < min_gain and discs:
                misses += 1
            else:
                discs.append(disc)
                canvas.paint(disc, 1)
        discs = _settle(canvas, discs, min_gain)
    return np.array(discs)


def _best_new(
    canvas: _Canvas, uncovered: Ints, random: np.random.Generator
) -> tuple[Floats, float]:
    row, column = np.divmod(random.choice(uncovered, SEEDS), canvas.worth.shape[1])
    radii = np.geomspace(MIN_RADIUS, max(np.sqrt(len(uncovered) / np.pi), MIN_RADIUS), SEED_RADII)
    seeds = np.column_stack(
        [column.repeat(SEED_RADII), row.repeat(SEED_RADII), np.tile(radii, SEEDS)]
    )
    best = np.argsort(-canvas.gains(seeds), kind="stable")[:CLIMBERS]
    return max((_climb(canvas, seed) for seed in seeds[best]), key=lambda found: found[1])


def _climb(canvas: _Canvas, disc: Floats) -> tuple[Floats, float]:
    step = max(disc[2] / 4, 1.0)
    while True:
        options = disc + step * MOVES
        options[:, 2] = np.maximum(options[:, 2], MIN_RADIUS)
        gains = canvas.gains(options)
        # The first move is to stay, so it wins a tie.
        best = gains.argmax()
        disc = options[best]
        if best == 0 and (step := step / 2) < MIN_STEP:
            return disc, float(gains[best])


def _settle(canvas: _Canvas, discs: list[Floats], min_gain: float) -> list[Floats]:
    kept: list[Floats] = []
    for old in discs:
        canvas.paint(old, -1)
        disc, gain = _climb(canvas, old)
        if gain >= min_gain or (old is discs[-1] and not kept):
            kept.append(disc)
            canvas.paint(disc, 1)
    return kept
