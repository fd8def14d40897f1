"""Non-negative factorisations A ~ Poisson(W H'), at a cost linear in the links."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.products import row_products
from rocs_ppl.studies.baselines.fits import (
    ClusterScorer,
    Scorer,
    factor_products,
    refuse_bipartite,
    require_positive,
)

# Keeps factors clear of zero, which multiplication never leaves, and of slow subnormal numbers.
_FLOOR = 1e-12


@dataclass(frozen=True)
class KLNMF:
    """Non-negative matrix factorisation under the Kullback-Leibler loss (Lee and Seung 2001).

    Parameters
    ----------
    rank : int
        The number of components.
    num_starts : int
        Random starts, whose predictions are averaged.
    num_iterations : int
        Multiplicative updates of each start.
    """

    rank: int = 14
    num_starts: int = 10
    num_iterations: int = 60

    def __post_init__(self) -> None:
        require_positive(self, "rank", "num_starts", "num_iterations")

    def grid(self, network: Network) -> dict[str, tuple[float, ...]]:
        """Return the settings that :class:`Tuned` chooses among."""
        return {"rank": (2, 4, 8, 14, 24, 40)}

    def fit(self, network: Network, seed: int = 0) -> Scorer:
        """Return a scorer of Poisson rates."""
        rng = np.random.default_rng(seed)
        row_side, column_side = _sides(network)
        lefts, rights = [], []
        for _ in range(self.num_starts):
            left, right = _random_factors(rng, network, self.rank)
            for _ in range(self.num_iterations):
                right = column_side.update(right, left)
                left = row_side.update(left, right)
            lefts.append(_without_floor(left) / self.num_starts)
            rights.append(_without_floor(right))
        score = partial(factor_products, network, np.hstack(lefts), np.hstack(rights))
        return Scorer(network, score, is_probability=False)


@dataclass(frozen=True)
class OCNMF:
    """Overlapping communities by Bayesian NMF (Psorakis, Roberts, Ebden and Sheldon 2011).

    Component k of W and H is half-normal with precision beta_k ~ Gamma(shape, rate). At the
    posterior mode, the components that the network does not need vanish.

    Parameters
    ----------
    max_rank : int
        Components at the start, or half the number of nodes if that is fewer.
    shape, rate : float
        The Gamma prior's a and b. A larger rate keeps more components.
    num_iterations : int
        Multiplicative updates.
    """

    max_rank: int = 100
    shape: float = 5.0
    rate: float = 2.0
    num_iterations: int = 300

    def __post_init__(self) -> None:
        require_positive(self, "max_rank", "shape", "rate", "num_iterations")

    def grid(self, network: Network) -> dict[str, tuple[float, ...]]:
        """Return the settings that :class:`Tuned` chooses among."""
        return {"rate": (0.5, 2.0, 8.0, 32.0)}

    def fit(self, network: Network, seed: int = 0) -> ClusterScorer:
        """Return a scorer of Poisson rates, with the communities.

        A node is in each community that accounts for at least half as many of its links as the
        community that accounts for most.
        """
        refuse_bipartite(network, "OCNMF")
        num_nodes = network.shape[0]
        rank = min(self.max_rank, (num_nodes + 1) // 2)
        left, right = np.random.default_rng(seed).random((2, num_nodes, rank), dtype=np.float32)
        row_side, column_side = _sides(network)
        precision = np.ones(rank, dtype=np.float32)
        for _ in range(self.num_iterations):
            right = column_side.update(right, left, precision)
            left = row_side.update(left, right, precision)
            energy = (left**2 + right**2).sum(axis=0)
            precision = (num_nodes + self.shape - 1) / (energy / 2 + self.rate)
            if not (alive := energy > _FLOOR).all():
                left, right, precision = left[:, alive], right[:, alive], precision[alive]
        left, right = _without_floor(left), _without_floor(right)
        expected_links = left * right.sum(axis=0) + right * left.sum(axis=0)
        strongest = expected_links.max(axis=1, keepdims=True, initial=1e-6)
        score = partial(factor_products, network, left, right)
        return ClusterScorer(network, score, False, members=expected_links >= strongest / 2)


class _Side:
    """The links as one side's nodes see them, for the update of that side's factor."""

    def __init__(self, links: sparse.sparray) -> None:
        self._ratios = sparse.csr_array(links, dtype=np.float32, copy=True)
        self._rows, self._columns = (axis.astype(np.intp) for axis in self._ratios.tocoo().coords)

    def update(
        self, own: np.ndarray, other: np.ndarray, precision: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Return W * ((A / WH') H) / (1 H + W beta), with W this side's factor."""
        self._ratios.data = 1 / row_products(own, other, self._rows, self._columns)
        growth = (self._ratios @ other) / (other.sum(axis=0) + own * precision)
        return np.maximum(own * growth, _FLOOR)


def _sides(network: Network) -> tuple[_Side, _Side]:
    links = network.sparse_adjacency()
    return _Side(links), _Side(links.T)


def _without_floor(factor: np.ndarray) -> np.ndarray:
    """Return the factor with zeros where the floor held it up, which would rank pairs by noise."""
    return np.where(factor > 1000 * _FLOOR, factor, 0)


def _random_factors(rng: np.random.Generator, network: Network, rank: int) -> list[np.ndarray]:
    return [np.abs(rng.standard_normal((size, rank), dtype=np.float32)) for size in network.shape]
