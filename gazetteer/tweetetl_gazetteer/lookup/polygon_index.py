"""Find which polygon holds a point, exactly.

Most points fall in a cell of a grid that no outline crosses, and take its answer. GEOS tests each
of the others against the few polygons whose boxes hold it. shapely's STRtree would need a Point
object for every point, which is slower.
"""

import threading
from typing import Any

import numpy as np
import shapely

from ..arrays import Bools, Floats, Ints, spread
from .raster import MAX_PAIRS

_LINES, _STEPS = 1024, 1 << 16
_MOST_ENTRIES = 1 << 20
_CROSSED = -2
# A prepared geometry builds its index on first use, and GEOS does not guard that from threads.
_geos_lock = threading.Lock()


class _Axis:
    """The rows, or the columns, of a grid. They are narrowest where `edges` are densest.

    The first and last reach to infinity. `inner` has a position inside each.
    """

    def __init__(self, edges: Floats) -> None:
        self._step = max(np.ptp(edges), 1e-9) / (_STEPS - 4)
        self._start = edges.min() - 1.5 * self._step
        lines = self._steps(np.quantile(edges, np.linspace(0, 1, _LINES)))
        firsts = np.unique(np.append(0, lines))
        self._cells = (np.searchsorted(firsts, np.arange(_STEPS), "right") - 1).astype(np.int32)
        self.inner: Floats = self._start + (firsts + 0.5) * self._step

    def _steps(self, degrees: Floats) -> Ints:
        return ((degrees - self._start) / self._step).clip(0, _STEPS - 1).astype(np.intp)

    def cell(self, degrees: Floats) -> Ints:
        return self._cells.take(self._steps(degrees))


class PolygonIndex:
    """Shapely polygons in degrees. Of those that hold a point, even on an edge, the first wins."""

    def __init__(self, geometries: Any) -> None:
        self._parts, owner = shapely.get_parts(geometries, return_index=True)
        self._owners = np.append(owner, -1).astype(np.int32)
        west, south, east, north = self._boxes = shapely.bounds(self._parts).T.copy()
        self._rows, self._cols = _Axis(np.append(south, north)), _Axis(np.append(west, east))
        self._width = len(self._cols.inner)
        self._list_candidates()
        self._answers = self._answer_uncrossed_cells()

    def find(self, lat: Floats, lon: Floats) -> Ints:
        """For each point on Earth, the position of the first geometry that holds it, or -1."""
        found = self._answers.take(self._rows.cell(lat) * self._width + self._cols.cell(lon))
        unsure = np.flatnonzero(found == _CROSSED)
        found[unsure] = self._test(lat.take(unsure), lon.take(unsure))
        return found

    def _block(self, lat: Floats, lon: Floats) -> tuple[Ints, Ints]:
        """The row and column in a coarser grid, whose blocks list the polygons that they meet."""
        return self._rows.cell(lat) // self._block_side, self._cols.cell(lon) // self._block_side

    def _list_candidates(self) -> None:
        west, south, east, north = self._boxes
        self._block_side = max(int(_LINES / 4 / np.sqrt(len(west))), 1)
        while True:
            (row, col), (top, right) = self._block(south, west), self._block(north, east)
            widths = right - col + 1
            if (sizes := (top - row + 1) * widths).sum() <= _MOST_ENTRIES + 4 * len(west):
                break
            self._block_side *= 2
        part, step = spread(np.zeros_like(sizes), sizes)
        block = (row[part] + step // widths[part]) * self._width + col[part] + step % widths[part]
        self._candidates = part[np.argsort(block, kind="stable")].astype(np.int32)
        blocks = (len(self._rows.inner) // self._block_side + 1) * self._width
        self._starts = np.append(0, np.cumsum(np.bincount(block, minlength=blocks)))

    def _test(self, lat: Floats, lon: Floats) -> Ints:
        row, col = self._block(lat, lon)
        starts = self._starts.take(block := row * self._width + col)
        counts = self._starts.take(block + 1) - starts
        if len(lat) > 1 and counts.sum() > MAX_PAIRS:
            halves = slice(len(lat) // 2), slice(len(lat) // 2, None)
            return np.concatenate([self._test(lat[half], lon[half]) for half in halves])
        point, position = spread(starts, counts)
        part, y, x = self._candidates.take(position), lat.take(point), lon.take(point)
        west, south, east, north = (side.take(part) for side in self._boxes)
        pairs = np.flatnonzero((west <= x) & (x <= east) & (south <= y) & (y <= north))
        # GEOS is several times faster when a polygon's tests come together.
        pairs = pairs.take(np.argsort(part.take(pairs).astype(np.uint16), kind="stable"))
        polygons = self._parts.take(part.take(pairs))
        with _geos_lock:
            shapely.prepare(polygons)
            pairs = pairs[shapely.intersects_xy(polygons, x.take(pairs), y.take(pairs))]
        first = np.full(len(lat), len(self._parts), np.int32)
        np.minimum.at(first, point.take(pairs), part.take(pairs))
        return self._owners.take(first)

    def _answer_uncrossed_cells(self) -> Ints:
        """Each cell's answer, or _CROSSED. One test serves a whole run of cells along a row."""
        clear = ~self._crossed_cells()
        starts_run = clear & np.diff(clear, axis=1, prepend=False)
        row, col = np.nonzero(starts_run)
        runs = np.append(_CROSSED, self._test(self._rows.inner[row], self._cols.inner[col]))
        return runs.astype(np.int32).take(np.cumsum(starts_run, dtype=np.int32) * clear.ravel())

    def _crossed_cells(self) -> Bools:
        """A grid that marks every cell in the box of any stretch of an outline."""
        outlines = shapely.get_rings(self._parts)
        # The box of a long, slanting edge would mark many cells that it does not cross.
        usual_cell = np.ptp(self._cols.inner) / _LINES
        outlines = shapely.segmentize(outlines, (shapely.length(outlines) / 64).clip(usual_cell))
        vertices, outline = shapely.get_coordinates(outlines, return_index=True)
        row, col = self._rows.cell(vertices[:, 1]), self._cols.cell(vertices[:, 0])
        # An edge within one cell adds nothing to its neighbours, unless it is a whole outline.
        is_edge, is_first = outline[1:] == outline[:-1], np.diff(outline, prepend=-1)[:-1] != 0
        edge = np.flatnonzero(is_edge & (is_first | (np.diff(row) != 0) | (np.diff(col) != 0)))
        low, high, left, right = (
            end(one[edge], one[edge + 1]) for one in (row, col) for end in (np.minimum, np.maximum)
        )
        # Each box adds 1 at two opposite corners and takes it from the others. Sums then fill it.
        corners = np.zeros((len(self._rows.inner) + 1, self._width + 1), np.int32)
        for y, x, sign in (
            (low, left, 1),
            (high + 1, right + 1, 1),
            (low, right + 1, -1),
            (high + 1, left, -1),
        ):
            np.add.at(corners.ravel(), y * (self._width + 1) + x, np.int32(sign))
        return corners.cumsum(0, np.int32).cumsum(1, np.int32)[:-1, :-1] > 0
