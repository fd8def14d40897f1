"""Neighbourhood regularised logistic matrix factorisation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.threads import on_one_thread
from rocs_ppl.studies.baselines.fits import (
    Scorer,
    dense_observations,
    factor_products,
    require_positive,
)
from rocs_ppl.studies.baselines.neighbours import (
    keep_nearest,
    neighbour_laplacian,
    similarity_by_side,
)


@dataclass(frozen=True)
class NRLMF:
    """NRLMF (Liu, Wu, Miao, Zhao and Li 2016), with its authors' defaults and drugs as rows.

    P(link) = sigmoid(u_i . v_j). Each link counts ``link_weight`` times, every other pair once as
    a non-link, and a graph Laplacian pulls the factors of similar nodes together.

    Parameters
    ----------
    rank : int
        The number of factors, r.
    link_weight : float
        The importance of a link, c.
    ridge : float
        The factors' prior precision, lambda.
    row_smoothing, column_smoothing : float
        The weights of the two Laplacians, alpha and beta.
    num_neighbours : int
        Nearest neighbours in the Laplacians (K1), and those that stand in for a node without
        links (K2).
    learning_rate : float
        AdaGrad's step size.
    num_iterations : int
        AdaGrad steps on each side.
    """

    rank: int = 50
    link_weight: float = 5.0
    ridge: float = 0.125
    row_smoothing: float = 0.25
    column_smoothing: float = 0.125
    num_neighbours: int = 5
    learning_rate: float = 0.5
    num_iterations: int = 100

    def __post_init__(self) -> None:
        require_positive(
            self,
            "rank",
            "link_weight",
            "ridge",
            "num_neighbours",
            "learning_rate",
            "num_iterations",
        )

    def grid(self, network: Network) -> dict[str, tuple[float, ...]]:
        """Return the settings that :class:`Tuned` chooses among."""
        return {"ridge": (0.125, 0.5, 2.0, 8.0, 32.0)}

    @on_one_thread()
    def fit(self, network: Network, seed: int = 0) -> Scorer:
        """Return a scorer of link probabilities."""
        links, _ = dense_observations(network, "NRLMF")
        weights = 1 + (self.link_weight - 1) * links
        if network.kind != "bipartite":
            np.fill_diagonal(weights, 0)
        similarities = similarity_by_side(network)
        laplacians = [
            smoothing * neighbour_laplacian(similarity, self.num_neighbours)
            for smoothing, similarity in zip(
                (self.row_smoothing, self.column_smoothing), similarities, strict=True
            )
        ]
        rng = np.random.default_rng(seed)
        factors = [rng.normal(0, self.rank**-0.5, (size, self.rank)) for size in network.shape]
        squared_gradients = [np.zeros_like(factor) for factor in factors]
        for _ in range(self.num_iterations):
            for side in (0, 1):
                residual = weights * (links - expit(factors[0] @ factors[1].T))
                gradient = (residual.T if side else residual) @ factors[1 - side]
                gradient -= self.ridge * factors[side] + laplacians[side] @ factors[side]
                squared_gradients[side] += gradient**2
                factors[side] += self.learning_rate * gradient / np.sqrt(squared_gradients[side])
        left = self._borrow_factors(factors[0], similarities[0], links.sum(axis=1) > 0)
        right = self._borrow_factors(factors[1], similarities[1], links.sum(axis=0) > 0)
        return Scorer(
            network,
            lambda rows, columns: expit(factor_products(network, left, right, rows, columns)),
            is_probability=True,
        )

    def _borrow_factors(
        self, factors: np.ndarray, similarity: np.ndarray, is_linked: np.ndarray
    ) -> np.ndarray:
        """Give each node without links the weighted mean factor of its nearest linked nodes."""
        nearest = keep_nearest(similarity * is_linked, self.num_neighbours)
        totals = nearest.sum(axis=1)
        borrows = ~is_linked & (totals > 0)
        result = factors.copy()
        result[borrows] = (nearest @ factors)[borrows] / totals[borrows, None]
        return result
