"""Small conveniences for SciPy's compressed sparse rows."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Ints
from .features import sparse
from .files import Array, Arrays

Matrix = Any


def one_hot(labels: Ints, size: int | None = None, values: Array | float = 1) -> Matrix:
    shape = (len(labels), size or int(labels.max()) + 1)
    return sparse(np.arange(len(labels)), labels, shape, values)


def sum_by(labels: Ints, matrix: Matrix, size: int | None = None) -> Matrix:
    return one_hot(labels, size).T.tocsr() @ matrix


def rows_of(matrix: Matrix) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: Matrix, values: Array) -> Matrix:
    """The same pattern with other values, less the zeros."""
    parts = values.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()
    changed = csr_array(parts, shape=matrix.shape)
    changed.eliminate_zeros()
    return changed


def binary(matrix: Matrix) -> Matrix:
    matrix.data[:] = 1
    return matrix


def normalised(values: Array) -> Array:
    return values / values.sum(axis=-1, keepdims=True)


def to_arrays(matrix: Matrix) -> Arrays:
    return {
        name: np.asarray(getattr(matrix, name)) for name in ("data", "indices", "indptr", "shape")
    }


def from_arrays(arrays: Arrays) -> Matrix:
    matrix = csr_array(
        (arrays["data"], arrays["indices"], arrays["indptr"]), tuple(arrays["shape"])
    )
    matrix.check_format()  # SciPy trusts indices, and these come from a file.
    return matrix
