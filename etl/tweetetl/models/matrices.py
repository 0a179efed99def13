"""Small conveniences for SciPy's sparse matrices, all in compressed sparse rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Ints
from .files import Array, Arrays

Matrix = Any
STORED_AXES = {"data": "entries", "indices": "entries", "indptr": "rows+1"}


def _csr(parts: tuple[Any, ...], shape: tuple[int, ...]) -> Matrix:
    from scipy.sparse import csr_array  # Here, so that `words` and `report` never wait for it.

    return csr_array(parts, shape=shape)


def sparse(rows: Ints, columns: Ints, shape: tuple[int, int], values: Array | float = 1) -> Matrix:
    """A matrix with the values at these positions. Those at the same position are added up."""
    data = np.broadcast_to(values, len(rows)).astype(np.float32)
    return _csr((data, (np.asarray(rows, np.int32), np.asarray(columns, np.int32))), shape)


def one_hot(labels: Ints, size: int | None = None, values: Array | float = 1) -> Matrix:
    """A row for each label, with its value in that label's column."""
    shape = (len(labels), size or int(labels.max()) + 1)
    return sparse(np.arange(len(labels)), labels, shape, values)


def sum_by(labels: Ints, matrix: Matrix, size: int | None = None) -> Matrix:
    """A row for each label: the sum of the matrix's rows that have it."""
    return one_hot(labels, size).T.tocsr() @ matrix


def rows_of(matrix: Matrix) -> Ints:
    """The row of each entry in `matrix.data`."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: Matrix, values: Array) -> Matrix:
    """A copy with other values in place of `matrix.data`, less the zeros."""
    parts = values.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()
    changed = _csr(parts, matrix.shape)
    changed.eliminate_zeros()
    return changed


def by_column(values: Array, rows: Ints, starts: Ints, height: int) -> Matrix:
    """A matrix in which column c has `values` in `rows`, from `starts[c]` up to the next start."""
    return _csr((values, rows, starts), (len(starts) - 1, height)).T


def binary(matrix: Matrix) -> Matrix:
    """The matrix itself, with every entry set to 1."""
    matrix.data[:] = 1
    return matrix


def to_arrays(matrix: Matrix) -> Arrays:
    return {name: np.asarray(getattr(matrix, name)) for name in (*STORED_AXES, "shape")}


def from_arrays(arrays: Arrays) -> Matrix:
    matrix = _csr(tuple(arrays[name] for name in STORED_AXES), tuple(arrays["shape"]))
    matrix.check_format()  # SciPy trusts indices, and these come from a file.
    return matrix


def stacked(blocks: Iterable[Matrix]) -> Matrix:
    """One matrix, with the rows of them all."""
    from scipy.sparse import vstack

    return vstack(list(blocks), format="csr")


def scaled(rows: Matrix, factors: Array) -> Matrix:
    """A matrix with each of its rows multiplied by a factor."""
    return with_values(rows, rows.data * factors[rows_of(rows)])
