"""What the baselines return from ``fit``, and the checks that they share."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.products import row_products

MAX_DENSE_NODES = 10_000
_PAIRS_PER_BLOCK = 2**15


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted baseline. ``score`` maps row and column positions to predictions."""

    network: Network
    score: Callable[[np.ndarray, np.ndarray], np.ndarray]
    is_probability: bool

    def predict(self, pairs: Iterable[tuple[Hashable, Hashable]]) -> np.ndarray:
        """Return one prediction a pair: a probability if ``is_probability``, else a score."""
        rows, columns = self.network.pair_positions(pairs)
        scores = np.empty(len(rows))
        for start in range(0, len(rows), _PAIRS_PER_BLOCK):
            block = slice(start, start + _PAIRS_PER_BLOCK)
            scores[block] = self.score(rows[block], columns[block])
        return scores


@dataclass(frozen=True, eq=False)
class ClusterScorer(Scorer):
    """A fitted baseline that also found clusters, the columns of the Boolean ``members``."""

    members: np.ndarray

    def clusters(self) -> list[set[Hashable]]:
        """Return the clusters as sets of nodes, largest first."""
        found = [set(self.network.rows.index[column].tolist()) for column in self.members.T]
        return sorted(filter(None, found), key=len, reverse=True)


def factor_products(
    network: Network, left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return cells of ``left @ right.T``, averaged over both directions if they are one pair."""
    products = row_products(left, right, rows, columns)
    if network.kind == "undirected":
        return (products + row_products(left, right, columns, rows)) / 2
    return products


def check_dense_size(network: Network, method: str) -> None:
    """Raise if the network is too large for a method whose cost follows the pairs."""
    # The longer side decides, because each side's similarity is dense too.
    if max(network.shape) > MAX_DENSE_NODES:
        raise ValueError(
            f"{method} works on dense matrices and takes up to {MAX_DENSE_NODES:,} nodes a side, "
            f"not {max(network.shape):,}. KLNMF and the heuristics stay sparse."
        )


def dense_observations(network: Network, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the 0/1 matrices of links and of known pairs. A node's pair with itself is unknown."""
    check_dense_size(network, method)
    adjacency = network.adjacency()
    return (adjacency == 1).astype(float), np.isfinite(adjacency).astype(float)


def refuse_bipartite(network: Network, method: str) -> None:
    """Raise if the network has two kinds of node."""
    if network.kind == "bipartite":
        raise ValueError(f"{method} is not defined for a bipartite network.")


def require_positive(method: object, *settings: str) -> None:
    """Raise unless the named settings of a baseline are above zero."""
    for name in settings:
        if not (value := getattr(method, name)) > 0:
            raise ValueError(f"{type(method).__name__}'s {name} must be positive, not {value}.")
