"""Bayesian community detection: a partition whose communities are denser inside than between."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, betaln, expit, logit

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.threads import on_one_thread
from rocs_ppl.studies.baselines.fits import (
    ClusterScorer,
    dense_observations,
    refuse_bipartite,
    require_positive,
)

_TINY = 1e-300


@dataclass(frozen=True)
class BCD:
    """BCD (Mørup and Schmidt 2012), sampled by MCMC.

    The partition is CRP(alpha). A community's own link rate eta_ll and the gap gamma are uniform
    on [0, 1], and a rate eta_lm between communities is uniform below gamma * min(eta_ll, eta_mm).

    Parameters
    ----------
    alpha : float
        The concentration of the Chinese restaurant process.
    num_chains : int
        Chains, whose predictions are averaged.
    num_sweeps : int
        Sweeps of each chain, of which the first half is dropped.
    """

    alpha: float = 1.0
    num_chains: int = 4
    num_sweeps: int = 100

    def __post_init__(self) -> None:
        require_positive(self, "alpha", "num_chains", "num_sweeps")

    @on_one_thread()
    def fit(self, network: Network, seed: int = 0) -> ClusterScorer:
        """Return a scorer of posterior mean link probabilities, with the last partition drawn."""
        refuse_bipartite(network, "BCD")
        links, known = dense_observations(network, "BCD")
        rng = np.random.default_rng(seed)
        draws = []
        for _ in range(self.num_chains):
            chain = Chain(links, known, network.kind == "directed", self.alpha, rng)
            for sweep in range(self.num_sweeps):
                chain.sweep()
                if sweep >= self.num_sweeps // 2:
                    draws.append((chain.labels.copy(), chain.rates.copy()))

        def score(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            return np.mean([rates[labels[rows], labels[columns]] for labels, rates in draws], 0)

        members = chain.labels[:, None] == np.arange(len(chain.rates))
        return ClusterScorer(network, score, True, members)


class Chain:
    """One Markov chain over the partition (``labels``), ``rates`` (eta) and ``gap`` (gamma)."""

    def __init__(
        self,
        links: np.ndarray,
        known: np.ndarray,
        directed: bool,
        alpha: float,
        rng: np.random.Generator,
    ) -> None:
        self._outcomes = np.stack([links, known - links])
        self._directed, self._alpha, self._rng = directed, alpha, rng
        # Start from many communities, since single moves merge them more easily than split them.
        centres = rng.permutation(links)[: int(2 * np.sqrt(len(links)))]
        closeness = links @ centres.T - centres.sum(axis=1) / 2
        self.labels = np.unique(closeness.argmax(axis=1), return_inverse=True)[1]
        self.rates = np.eye(self.labels.max() + 1) * 0.9
        self.gap = 0.9
        self._update_rates()

    def sweep(self) -> None:
        """Update every node's community, then the rates and the gap."""
        for node in range(len(self.labels)):
            self.move(node)
        self._update_rates()

    def move(self, node: int) -> None:
        """Draw the node's community. A new one has its rates to the others integrated out."""
        old = self.labels[node]
        if np.count_nonzero(self.labels == old) == 1:
            # Neal's (2000) algorithm 8: a lone node's community is the candidate new one.
            own_rate = self.rates[old, old]
            self.rates = np.delete(np.delete(self.rates, old, axis=0), old, axis=1)
            self.labels -= self.labels > old
        else:
            own_rate = self._rng.random()
        size = len(self.rates)
        self.labels[node] = size
        views = [(self._outcomes[:, node], self.rates)]
        if self._directed:
            views.append((self._outcomes[:, :, node], self.rates.T))
        bounds = self.gap * np.minimum(own_rate, self.rates.diagonal())
        log_odds = np.log(np.append(np.bincount(self.labels)[:size], self._alpha))
        counts = []
        for outcomes, rates in views:
            hits, misses = (np.bincount(self.labels, row)[:size] for row in outcomes)
            log_odds[:size] += np.log(rates) @ hits + np.log1p(-rates) @ misses
            log_odds[size] += _log_evidence(hits, misses, bounds).sum()
            counts.append((hits, misses))
        self.labels[node] = np.argmax(log_odds + self._rng.gumbel(size=size + 1))
        if self.labels[node] == size:
            between = [self._draw_below(hits, misses, bounds) for hits, misses in counts]
            self.rates = np.block([[self.rates, between[-1][:, None]], [between[0], own_rate]])

    def _update_rates(self) -> None:
        """Walk the own rates and the gap with the other rates integrated out, then draw those."""
        members = np.eye(len(self.rates))[self.labels]
        counts = members.T @ self._outcomes @ members
        # An undirected pair stands twice in the matrix.
        share = 1.0 if self._directed else 0.5
        own_hits, own_misses = share * counts.diagonal(axis1=1, axis2=2)
        hits, misses = counts * (1 - np.eye(len(self.rates)))
        own = self.rates.diagonal().copy()

        for community in range(len(own)):
            scale = 4 / np.sqrt(1 + min(own_hits[community], own_misses[community]))
            candidates = self._walk(own[community], scale)
            bounds = self.gap * np.minimum(candidates[:, None], own)
            log_density = (
                own_hits[community] * np.log(candidates)
                + own_misses[community] * np.log1p(-candidates)
                + share * _log_evidence(hits[community], misses[community], bounds).sum(1)
                + share * _log_evidence(hits[:, community], misses[:, community], bounds).sum(1)
            )
            own[community] = self._accept(candidates, log_density)

        ceilings = np.minimum.outer(own, own)
        candidates = self._walk(self.gap, 0.5)
        evidence = _log_evidence(hits, misses, candidates[:, None, None] * ceilings)
        self.gap = self._accept(candidates, share * evidence.sum(axis=(1, 2)))

        self.rates = self._draw_below(hits, misses, self.gap * ceilings)
        if not self._directed:
            self.rates = np.triu(self.rates) + np.triu(self.rates, 1).T
        np.fill_diagonal(self.rates, own)

    def _walk(self, current: float, scale: float) -> np.ndarray:
        """Return the current value and a random-walk proposal on the logit scale."""
        return np.array([current, expit(logit(current) + scale * self._rng.normal())])

    def _accept(self, candidates: np.ndarray, log_density: np.ndarray) -> float:
        current, proposed = log_density + np.log(candidates) + np.log1p(-candidates)
        return candidates[int(-self._rng.exponential() < proposed - current)]

    def _draw_below(self, hits: np.ndarray, misses: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Draw rates from their Beta posteriors truncated at the bounds."""
        mass = betainc(hits + 1, misses + 1, bounds)
        draws = betaincinv(hits + 1, misses + 1, mass * self._rng.random(mass.shape))
        # Where the mass underflows, all of it lies against the bound.
        return np.where(mass > _TINY, draws, bounds)


def _log_evidence(hits: np.ndarray, misses: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return the log-probability of the outcomes under a rate that is uniform below the bound."""
    mass = np.maximum(betainc(hits + 1, misses + 1, bounds), _TINY)
    return betaln(hits + 1, misses + 1) + np.log(mass / bounds)
