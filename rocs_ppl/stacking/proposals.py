"""Cheap scores that can be drawn from and searched, for hard non-links and for candidates."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rocs_ppl.stacking.graph import Pairs
from rocs_ppl.stacking.products import row_products, transposed


class Proposal(NamedTuple):
    """A nonnegative score of every pair, ``left @ right.T``, and the kind of evidence it is."""

    kind: str
    left: sparse.csr_array
    right: sparse.csr_array

    def weights(self) -> np.ndarray:
        """The total of the scores that pass through each middle node."""
        return self.left.sum(axis=0, dtype=float) * self.right.sum(axis=0, dtype=float)

    def scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return row_products(self.left, self.right, rows, columns)

    def draw(self, count: int, rng: np.random.Generator) -> Pairs:
        """Pairs in proportion to their scores, with replacement; none if all scores are 0."""
        if not (weights := self.weights()).any():
            return np.zeros(0, int), np.zeros(0, int)
        middles = rng.choice(len(weights), count, p=weights / weights.sum())
        return _draw_in_columns(self.left, middles, rng), _draw_in_columns(self.right, middles, rng)


def _draw_in_columns(
    matrix: sparse.csr_array, columns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    matrix = transposed(matrix)
    running = np.append(0, np.cumsum(matrix.data, dtype=float))
    first, stop = matrix.indptr[columns], matrix.indptr[columns + 1]
    places = np.searchsorted(running, rng.uniform(running[first], running[stop]), side="right")
    return matrix.indices[np.clip(places - 1, first, stop - 1)]
