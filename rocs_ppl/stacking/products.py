"""Products of matrices, at chosen cells or within a budget, so that cost follows the links."""

from typing import Any

import numpy as np
from scipy import sparse

_ENTRIES_AT_ONCE = 1 << 22
_PILOT_ROWS = 256
_WORK_PER_KEPT_ENTRY, _LEAST_WORK = 20, 100_000_000


def scaled(matrix: Any, rows: Any = 1.0, columns: Any = 1.0) -> sparse.csr_array:
    """Return a sparse matrix with each row and each column multiplied by its own factor."""
    result = sparse.csr_array(matrix, dtype=np.float32, copy=True)
    result.data *= np.repeat(np.broadcast_to(rows, result.shape[0]), np.diff(result.indptr))
    result.data *= np.broadcast_to(columns, result.shape[1])[result.indices]
    return result


def inverse(values: np.ndarray) -> np.ndarray:
    """Return 1 / values, and 0 for 0."""
    return np.divide(1, values, out=np.zeros(np.shape(values), np.float32), where=values != 0)


def row_lengths(matrix: Any) -> np.ndarray:
    """Return the Euclidean length of each row of a sparse or dense matrix."""
    return np.sqrt((matrix * matrix).sum(axis=1))


def row_maxima(matrix: sparse.csr_array) -> np.ndarray:
    """Return the largest entry of each row."""
    return matrix.max(axis=1).toarray()


def row_shares(matrix: Any) -> sparse.csr_array:
    """Return a sparse matrix whose rows add up to 1, or 0 if they did."""
    return scaled(matrix, inverse(matrix.sum(axis=1)))


def transposed(matrix: Any) -> sparse.csr_array:
    """Return a sparse matrix's transpose, stored by row."""
    return sparse.csr_array(matrix.T)


def unit_rows(matrix: Any) -> Any:
    """Return a sparse or dense matrix with its rows at length 1, or 0 if they were."""
    factors = inverse(row_lengths(matrix))
    return scaled(matrix, factors) if sparse.issparse(matrix) else matrix * factors[:, None]


def row_products(left: Any, right: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return ``(left @ right.T)[rows, columns]`` without forming the matrix."""
    if sparse.issparse(left):
        return shared_entries(left, right, rows, columns).sum(axis=1)
    products = np.empty(len(rows), dtype=np.result_type(left, right))
    # Small blocks keep the gathered rows in the processor's cache.
    for start in range(0, len(rows), 4096):
        block = slice(start, start + 4096)
        gathered = left.take(rows[block], axis=0), right.take(columns[block], axis=0)
        np.einsum("pk,pk->p", *gathered, out=products[block])
    return products


def cells(matrix: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return ``matrix[rows, columns]`` of a sparse or dense matrix."""
    return matrix[rows.copy(), columns.copy()]  # SciPy refuses read-only positions


def shared_entries(
    left: Any, right: Any, rows: np.ndarray, columns: np.ndarray
) -> sparse.csr_array:
    """Return the terms of `row_products` for two sparse matrices, one pair a row."""
    sizes = np.diff(left.indptr)[rows] + np.diff(right.indptr)[columns]
    return sparse.vstack([left[rows[x]] * right[columns[x]] for x in _blocks(sizes)], format="csr")


def capped_product(left: Any, right: Any, most: int) -> sparse.csr_array:
    """Return ``left @ right`` of nonnegative matrices, cut to about its ``most`` largest entries.

    The hubs through which most of the work would go are left out, if the work is far beyond that.
    """
    through = np.bincount(left.indices, minlength=left.shape[1]) * np.diff(right.indptr)
    order = np.argsort(through, kind="stable")
    is_over = np.cumsum(through[order]) > max(_WORK_PER_KEPT_ENTRY * most, _LEAST_WORK)
    if is_over.any():
        left = scaled(left, columns=~is_over[np.argsort(order)])
        left.eliminate_zeros()
    work = left.astype(bool) @ np.diff(right.indptr).astype(np.int64)
    floor = 0.0
    if min(work.sum(), left.shape[0] * right.shape[1]) > most:
        stride = -(-left.shape[0] // _PILOT_ROWS)
        pilot = (left[::stride] @ right).data
        if len(pilot) > (kept := most // stride):
            floor = np.partition(pilot, -kept - 1)[-kept - 1]
    parts = []
    for block in _blocks(work):
        part = left[block] @ right
        part.data[part.data <= floor] = 0
        part.eliminate_zeros()
        parts.append(part.copy())  # which frees the room of what was cut
    result = sparse.vstack(parts, format="csr")
    result.sort_indices()
    return result


def largest_in_rows(matrix: Any, count: int) -> sparse.csr_array:
    """Return a sparse matrix of the ``count`` largest positive entries of each row."""
    if not sparse.issparse(matrix):  # sorting whole rows would be slow
        place = max(matrix.shape[1] - count, 0)
        matrix = np.where(matrix >= np.partition(matrix, place)[:, [place]], matrix, 0)
    result = sparse.csr_array(matrix, dtype=np.float32, copy=True)
    rows = np.repeat(np.arange(result.shape[0]), np.diff(result.indptr))
    order = np.lexsort((-result.data, rows))
    result.data[order[np.arange(result.nnz) - result.indptr[rows] >= count]] = 0
    result.eliminate_zeros()
    return result


def without_diagonal(matrix: Any) -> sparse.csr_array:
    """Return a square sparse matrix with zeros on its diagonal."""
    return sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))


def _blocks(sizes: np.ndarray) -> list[slice]:
    """Runs of items whose sizes add up to a bounded total."""
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // _ENTRIES_AT_ONCE, prepend=-1))
    return list(map(slice, starts, [*starts[1:], len(sizes)], strict=False))
