"""Kernelised probabilistic matrix factorisation."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.threads import on_one_thread
from rocs_ppl.studies.baselines.fits import (
    Scorer,
    dense_observations,
    factor_products,
    require_positive,
)
from rocs_ppl.studies.baselines.neighbours import neighbour_laplacian, similarity_by_side


@dataclass(frozen=True)
class KPMF:
    """KPMF (Zhou, Shan, Banerjee and Sapiro 2012) with the regularised Laplacian kernel.

    A known pair is A_ij ~ Normal(u_i . v_j, noise_variance). Each column of U and of V is a
    Gaussian process over its nodes with covariance (I + smoothing * L)^-1, where L is the
    Laplacian of the similarity's nearest-neighbour graph. The fit is the posterior mode.

    Parameters
    ----------
    rank : int
        The number of factors, D.
    noise_variance : float
        sigma^2, which acts as the weight of the prior.
    smoothing : float
        The kernel's gamma. At 0, or without a similarity, the method is plain PMF.
    num_neighbours : int
        Nearest neighbours in the similarity's graph.
    num_iterations : int
        The most L-BFGS steps.
    """

    rank: int = 30
    noise_variance: float = 2.0
    smoothing: float = 0.3
    num_neighbours: int = 5
    num_iterations: int = 60

    def __post_init__(self) -> None:
        require_positive(self, "rank", "noise_variance", "num_neighbours", "num_iterations")

    def grid(self, network: Network) -> dict[str, tuple[float, ...]]:
        """Return the settings that :class:`Tuned` chooses among."""
        has_similarity = any(similarity is not None for similarity in network.similarities)
        return {
            "noise_variance": (0.1, 0.3, 1.0, 2.0, 4.0, 8.0),
            "smoothing": (0.0, 0.3, 2.0, 10.0) if has_similarity else (0.0,),
        }

    @on_one_thread()
    def fit(self, network: Network, seed: int = 0) -> Scorer:
        """Return a scorer of the regression's values, which may leave [0, 1]."""
        links, known = dense_observations(network, "KPMF")
        row_laplacian, column_laplacian = (
            self.smoothing * neighbour_laplacian(similarity, self.num_neighbours)
            for similarity in similarity_by_side(network)
        )

        def unpack(flat: np.ndarray) -> list[np.ndarray]:
            return np.split(flat.reshape(-1, self.rank), [network.shape[0]])

        def energy_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            left, right = unpack(flat)
            residual = known * (left @ right.T - links)
            data_gradient = np.vstack([residual @ right, residual.T @ left]).ravel()
            roughness = np.vstack([row_laplacian @ left, column_laplacian @ right]).ravel()
            prior_gradient = self.noise_variance * (flat + roughness)
            energy = (np.vdot(residual, residual) + flat @ prior_gradient) / 2
            return energy, data_gradient + prior_gradient

        start = np.random.default_rng(seed).normal(0, 0.1, sum(network.shape) * self.rank)
        options = {"maxiter": self.num_iterations, "maxcor": 5}
        mode = minimize(energy_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
        left, right = unpack(mode.x)
        return Scorer(
            network,
            lambda rows, columns: factor_products(network, left, right, rows, columns),
            is_probability=False,
        )
