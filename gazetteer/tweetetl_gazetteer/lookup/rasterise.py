"""Build a Raster for circles or polygons, by splitting cells 4 x 4 wherever an edge crosses."""

from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Bools, Floats, Ints, runs
from .raster import UNITS_PER_DEGREE, Raster

ROOT_SHIFT = 29
FINEST_SHIFT = 5
MAX_TOP_CELLS = 1 << 20
MAX_PAIRS_AT_ONCE = 1 << 16
MAX_SHORTLIST = 4
MAX_SHORTLIST_OF_LARGE_SHAPES = 32
# At a pole every column of cells meets the same shapes, and refining would only multiply them.
MAX_CELLS_PER_SHAPE = 64


class Shapes(Protocol):
    """What `rasterise` needs to know about a set of circles or polygons."""

    @property
    def owner(self) -> Ints:
        """The index of each shape's place or country."""

    @property
    def size_degrees(self) -> Floats:
        """Each shape's size. Cells smaller than this do little to tell it from its neighbours."""

    def cover(
        self, lat: Floats, lon: Floats, half: float, shape: Ints, cell: Ints
    ) -> tuple[Bools, Bools]:
        """For pairs of a cell and a shape: may the shape win there, and does it fill the cell?

        A cell reaches `half` degrees each way from (lat, lon). Its pairs are adjacent.
        """


class _Cells(NamedTuple):
    """The undecided cells of one level, and their candidate shapes, stored end to end."""

    slot: Ints
    row: Ints
    col: Ints
    counts: Ints
    shape: Ints

    def where(self, keep: Bools) -> "_Cells":
        shape = self.shape[np.repeat(keep, self.counts)]
        return _Cells(self.slot[keep], self.row[keep], self.col[keep], self.counts[keep], shape)


def rasterise(shapes: Shapes, max_tests: int) -> Raster:
    """A raster of the shapes' owners.

    Every cell on an edge is split, until a level would take over `max_tests` tests of a cell
    against a shape. After that, only cells with many candidate shapes are split.
    """
    owners, total = int(shapes.owner.max()) + 1, len(shapes.owner)
    zero = np.zeros(1, np.intp)
    cells = _Cells(zero, zero, zero, np.array([total]), np.arange(total))
    levels: list[Ints] = []
    shortlists = _Shortlists(total)
    blocks, shift, refine_all = 0, ROOT_SHIFT, True
    while len(cells.slot):
        blocks += len(cells.slot)
        shift -= 2
        values, cells = _split(shapes, cells, shift)
        refine_all = refine_all and 16 * len(cells.shape) <= max_tests
        deeper = (refine_all | _crowded(shapes, cells, shift)) & (shift > FINEST_SHIFT)
        if not refine_all and cells.counts[deeper].sum() > MAX_CELLS_PER_SHAPE * total:
            deeper[:] = False
        last, cells = cells.where(~deeper), cells.where(deeper)
        values[last.slot] = -2 - shortlists.add(last)
        values[cells.slot] = owners + blocks + np.arange(len(cells.slot))
        levels.append(values.reshape(-1, 4, 4))
    top, frame, rest = _merge_top_levels(levels, owners)
    small = max(owners + len(rest), len(shortlists.numbers) + 2) < 2**15
    dtype = np.int16 if small else np.int32
    return Raster(top.astype(dtype), frame, rest.astype(dtype), *shortlists.arrays())


def _split(shapes: Shapes, parents: _Cells, shift: int) -> tuple[Ints, _Cells]:
    """The values of the parents' 16 children each, and the children that are still undecided."""
    size, count = (1 << shift) / UNITS_PER_DEGREE, len(parents.slot)
    values = np.full(16 * count, -1, np.int32)
    parent = np.repeat(np.arange(count), parents.counts)
    parts = []
    for children in np.split(np.arange(16), 1 if 16 * len(parent) <= MAX_PAIRS_AT_ONCE else 16):
        child = children[:, None]
        slot = (16 * parent + child).ravel()
        row = (4 * parents.row[parent] + child // 4).ravel()
        col = (4 * parents.col[parent] + child % 4).ravel()
        shape = np.tile(parents.shape, len(children))
        on_globe = np.flatnonzero((row * size <= 180) & (col * size <= 360))
        lat, lon = (row[on_globe] + 0.5) * size - 90, (col[on_globe] + 0.5) * size - 180
        may_win, fills = shapes.cover(lat, lon, size / 2, shape[on_globe], slot[on_globe])
        kept = on_globe[may_win]
        starts, counts = runs(slot[kept])
        first, owner = kept[starts], shapes.owner[shape[kept]]
        one_owner = np.minimum.reduceat(owner, starts) == np.maximum.reduceat(owner, starts)
        decided = one_owner & np.logical_or.reduceat(fills[may_win], starts)
        values[slot[first[decided]]] = owner[starts[decided]]
        parts.append(
            _Cells(slot[first], row[first], col[first], counts, shape[kept]).where(~decided)
        )
    return values, _Cells(*map(np.concatenate, zip(*parts, strict=True)))


def _crowded(shapes: Shapes, cells: _Cells, shift: int) -> Bools:
    """Whether each cell has enough candidate shapes to be worth splitting."""
    starts = np.cumsum(cells.counts) - cells.counts
    typical = np.add.reduceat(shapes.size_degrees[cells.shape], starts) / cells.counts
    size = (1 << shift) / UNITS_PER_DEGREE
    width = size * np.abs(np.sin(np.radians((cells.row + 0.5) * size)))
    crowded: Bools = cells.counts > np.where(
        width > typical, MAX_SHORTLIST, MAX_SHORTLIST_OF_LARGE_SHAPES
    )
    return crowded


class _Shortlists:
    """The distinct lists of candidate shapes. Cells along one edge share a list."""

    def __init__(self, shapes: int) -> None:
        self.numbers: dict[bytes, int] = {}
        self._dtype = np.dtype(np.int16 if shapes < 2**15 else np.int32)

    def add(self, cells: _Cells) -> Ints:
        """Store each cell's candidates, unless already stored, and return the lists' numbers."""
        packed, numbers = cells.shape.astype(self._dtype).tobytes(), self.numbers
        ends = (np.cumsum(cells.counts) * self._dtype.itemsize).tolist()
        lists = (packed[start:end] for start, end in zip([0, *ends], ends, strict=False))
        return np.array([numbers.setdefault(each, len(numbers)) for each in lists], np.intp)

    def arrays(self) -> tuple[Ints, Ints]:
        """Where each list starts, and all the lists end to end."""
        starts = np.cumsum([0, *map(len, self.numbers)]) // self._dtype.itemsize
        return starts.astype(np.int32), np.frombuffer(b"".join(self.numbers), self._dtype)


def _merge_top_levels(levels: list[Ints], owners: int) -> tuple[Ints, Ints, Ints]:
    """Merge the upper levels into one grid, cropped to the shapes, so that lookups skip them.

    Returns a Raster's `top`, `frame` and `blocks`.
    """
    top = np.array([[owners]], np.int32)
    row = col = merged = 0
    shift = ROOT_SHIFT
    while levels and 16 * top.size <= MAX_TOP_CELLS:
        level = levels.pop(0)
        finer = top.repeat(4, axis=0).repeat(4, axis=1)
        y, x = np.nonzero(top >= owners)
        finer.reshape(len(top), 4, -1, 4)[y, :, x, :] = level[top[y, x] - owners - merged]
        rows, cols = (np.flatnonzero((finer != -1).any(axis=axis)) for axis in (1, 0))
        top = finer[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]
        row, col, shift = 4 * row + rows[0], 4 * col + cols[0], shift - 2
        merged += len(level)
    top = np.pad(top, 1, constant_values=-1)
    rest = np.concatenate([np.empty((0, 4, 4), np.int32), *levels])
    for values in (top, rest):
        values[values >= owners] -= merged
    return top, np.array([row - 1, col - 1, shift, owners]), rest
