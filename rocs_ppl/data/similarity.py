"""A user's similarity, checked and put in node order."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.edges import as_numbers, square_labels
from rocs_ppl.data.nodes import NodeIndex

type Similarity = np.ndarray | sparse.csr_array

_ROUNDING = 1e-6


def is_unlabelled(labels: pd.Index, nodes: NodeIndex) -> bool:
    """Whether a table has only pandas' default labels, which these nodes cannot be."""
    default = isinstance(labels, pd.RangeIndex) and labels.equals(pd.RangeIndex(len(labels)))
    return default and nodes.index.dtype.kind not in "iuf"


def as_similarity(data: Any, nodes: NodeIndex) -> Similarity:
    """Return a symmetric similarity in node order, scaled to at most 1, with diagonal 1.

    Parameters
    ----------
    data
        An array or sparse matrix in node order, or a labelled DataFrame in any order, which
        may cover more nodes.
    """
    matrix = as_numbers(data, "similarity")
    if isinstance(data, pd.DataFrame):
        rows, columns = square_labels(data)
        if not is_unlabelled(rows, nodes):
            row_order = NodeIndex(rows).positions(nodes.index, "the similarity's rows")
            column_order = NodeIndex(columns).positions(nodes.index, "the similarity's columns")
            matrix = matrix[np.ix_(row_order, column_order)]
    size = len(nodes)
    if matrix.shape != (size, size):
        raise ValueError(
            f"The similarity is {matrix.shape[0]} by {matrix.shape[1]}, but there are {size} nodes."
        )
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, dtype=float)
    else:
        matrix = matrix.astype(float, copy=False)
    _check_values(matrix, nodes)

    matrix = matrix + matrix.T
    matrix /= matrix.max()
    if isinstance(matrix, np.ndarray):
        np.fill_diagonal(matrix, 1.0)
        return matrix.clip(0.0, 1.0, out=matrix)
    upper = sparse.triu(matrix, k=1).tocsr().maximum(0).minimum(1)
    return sparse.csr_array(upper + upper.T + sparse.eye_array(size))


def _check_values(matrix: Similarity, nodes: NodeIndex) -> None:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    largest = np.max(values, initial=0.0, where=np.isfinite(values))
    for invalid, rule in (
        (~np.isfinite(values), "must be finite, with no gaps"),
        (values < -_ROUNDING * largest, "cannot be negative"),
    ):
        if invalid.any():
            first = invalid.argmax()
            if isinstance(matrix, np.ndarray):
                row, column = divmod(first, len(nodes))
            else:
                row, column = (axis[first] for axis in matrix.tocoo().coords)
            pair = nodes.names[row], nodes.names[column]
            raise ValueError(f"A similarity {rule}, but {pair!r} has {values.flat[first]:g}.")
    if largest == 0:
        raise ValueError("The similarity is zero everywhere.")
    # A sparse matrix of nearest neighbours usually leaves its diagonal out.
    covers_all_pairs = values.size >= len(nodes) * (len(nodes) - 1)
    if covers_all_pairs and matrix.diagonal().max() <= _ROUNDING * largest:
        raise ValueError(
            "The similarity has a zero diagonal, as distances do. Convert distances d with "
            "exp(-d / d.mean()); if these are similarities, set the diagonal to their maximum."
        )
