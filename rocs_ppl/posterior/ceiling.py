"""Upper bounds on mean link probabilities under the Poisson link, to rule out most pairs.

A pair's rate, averaged over the draws, is one sparse inner product. P(link) is concave in the
rate, so it is at most that of the mean rate, which in turn is at most the product of two norms.
Small clusters are left out of the norms: their few pairs are listed instead.
"""

from typing import Any

import numpy as np
from scipy import sparse

from rocs_ppl.posterior import factors
from rocs_ppl.posterior.samples import Samples

# Covers rounding in single precision.
_MARGIN = 1.001
_MOST_LISTED_PAIRS = 64**2


class Ceiling:
    """Bounds for the pairs of some draws.

    Attributes
    ----------
    norms : list of two arrays
        For sources and for targets. A node with a larger norm may have likelier links.
    """

    def __init__(self, samples: Samples) -> None:
        draws = [draw.packed for chain in samples.chains() for draw in chain]
        ends = (0, -1)[: len(samples.packed.effects)]
        stacked = [sparse.hstack([factors.loadings(x, end) for x in draws], "csr") for end in ends]
        self.loadings = [stacked[0], stacked[-1]]
        weights = sparse.block_diag([factors.weights(draw) for draw in draws]) / len(draws)
        self.weights = sparse.csr_array(weights, dtype=np.float32)
        self.noise: Any = [
            sum(factors.noise_rate(x) * ~x.sides[end].relevant for x in draws) / len(draws)
            for end in (0, -1)
        ]
        sizes = [np.bincount(x.indices, minlength=x.shape[1]) for x in self.loadings]
        small = self.weights.tocoo(copy=True)
        small.data *= sizes[0][small.row] * sizes[1][small.col] <= _MOST_LISTED_PAIRS
        small.eliminate_zeros()
        self._small, self._members = small.tocsr(), self.loadings[1].T.tocsr()
        # x W y <= sqrt(sum of x^2 times W's row sums) sqrt(sum of y^2 times W's column sums).
        used = [(each > 0).astype(np.float32) for each in sizes]
        large = self.weights - self._small
        sums = large @ used[1], used[0] @ large
        self.norms = [np.sqrt(x.power(2) @ s) for x, s in zip(self.loadings, sums, strict=True)]

    def listed(self, rows: np.ndarray) -> sparse.csr_array:
        """These rows by all columns: a bound for each pair that a small cluster adds to."""
        found = (self.loadings[0][rows] @ self._small @ self._members).tocoo()
        sources, targets = rows[found.row], found.col
        rest = self.norms[0][sources] * self.norms[1][targets]
        rest += self.noise[0][sources] + self.noise[1][targets]
        found.data = _probability(found.data + rest)
        return found.tocsr()

    def of_rows(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each row, a cheap bound on those of its pairs here that are not `listed`."""
        rates = self.norms[0][rows] * self.norms[1][columns].max()
        return _probability(rates + self.noise[0][rows] + self.noise[1][columns].max())

    def of_pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A close bound for every row with every column."""
        gains = self.loadings[0][rows] @ self.weights
        rates = (gains @ self.loadings[1][columns].T).toarray()
        return _probability(rates + self.noise[0][rows, None] + self.noise[1][columns])


def _probability(rates: np.ndarray) -> np.ndarray:
    return -np.expm1(-_MARGIN * rates.astype(float))
