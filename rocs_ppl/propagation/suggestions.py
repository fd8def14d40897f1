"""The nodes whose labels would settle the most doubt about the others.

A label covers the nodes that short random walks from it visit. Of a node's doubt u, the part
u / (1 + coverage) is expected to remain, and the batch is chosen greedily to lower the sum.
A node that is covered already has little left to gain, which spreads the batch out.
"""

import numpy as np
from scipy import sparse

from rocs_ppl.propagation.components import labelled_components
from rocs_ppl.propagation.layout import Layout, unsigned_matrix

_STEP_WEIGHTS = 0.9 ** np.arange(10) / (0.9 ** np.arange(10)).sum()
_MEAN_COVERAGE = 3.0  # once the whole batch is labelled
_MIN_DOUBT = 0.1  # a group that no label has checked may be confidently wrong
_MAX_ROUNDS = 8
_SPARE_CANDIDATES = 24
_MIN_VISITS = 3e-5  # per edge; this promise the work for a candidate, whatever the graph's size


def most_helpful(
    layout: Layout, gamma: float, doubt: np.ndarray, labelled: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of `count` unlabelled nodes in order, and the doubt that each removes.

    A round takes as candidates the nodes that walks from the doubtful ones visit most, which are
    typical of their surroundings. It then weighs them by walks that stay near them.
    """
    matrix = unsigned_matrix(layout, gamma, len(doubt))
    component_of = labelled_components(layout, gamma, len(doubt), np.arange(len(doubt)))
    degrees = matrix.sum(axis=1).clip(min=1e-20)
    unit = _MEAN_COVERAGE * degrees.sum() / (labelled.sum() + count)
    doubt = doubt + _MIN_DOUBT
    taken, chosen, gains = labelled.copy(), [], []
    for batch in np.array_split(np.arange(count), min(count, _MAX_ROUNDS)):
        doubt = doubt * ~taken
        cover = 1 + unit * _visits(matrix, degrees, taken) / degrees
        slopes = doubt / cover**2
        linear = unit * _visits(matrix, degrees, slopes) / degrees
        most = np.bincount(component_of, doubt / cover)[component_of]
        promise = degrees * np.minimum(linear, most)
        size = min(_SPARE_CANDIDATES + 2 * len(batch), int((~taken).sum()))
        candidates = np.argsort(np.where(taken, np.inf, -promise), kind="stable")[:size]

        near = unit * _visits_near(matrix, degrees, candidates)
        far = (linear[candidates] - near @ slopes).clip(min=0)
        rows, columns = near.tocoo().coords
        for _ in batch:
            lowered = doubt[columns] * (1 / cover[columns] - 1 / (cover[columns] + near.data))
            gain = far + np.bincount(rows, lowered * (columns != candidates[rows]), size)
            gain += doubt[candidates] / cover[candidates]
            best = np.where(taken[candidates], -1, gain).argmax()
            cover[columns[rows == best]] += near.data[rows == best]
            taken[candidates[best]], doubt[candidates[best]] = True, 0
            chosen.append(candidates[best])
            gains.append(gain[best])
    # A later round may find a node that an earlier one had no room for among its candidates.
    order = np.argsort(-np.array(gains), kind="stable")
    return np.take(chosen, order), np.take(gains, order)


def _visits(matrix: sparse.csr_array, degrees: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Return how often walks that start with these weights are at each node."""
    at, total = start.astype(np.float32), np.zeros(len(start))
    for weight in _STEP_WEIGHTS:
        at = matrix @ (at / degrees)
        total += weight * at
    return total


def _visits_near(
    matrix: sparse.csr_array, degrees: np.ndarray, starts: np.ndarray
) -> sparse.csr_array:
    """Return the visits per edge of a walk from each start, dropping those that have thinned."""
    at = matrix[starts] * (1 / degrees[starts, None])
    at, total = sparse.csr_array(at), sparse.csr_array(at.shape)
    for weight in _STEP_WEIGHTS:
        at.data /= degrees[at.indices]
        at.data[at.data < _MIN_VISITS] = 0
        at.eliminate_zeros()
        total += weight * at
        at = at @ matrix
    return total
