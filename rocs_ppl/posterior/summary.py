"""The facts that a summary of a fit states, apart from their wording."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl.posterior.clusters import Estimate
from rocs_ppl.posterior.stability import Stability

MOST_RHAT = 1.05
MIXING_RHAT = 1.25
"""Up to this, chains do cross between modes, and more sweeps can make them agree."""
LEAST_ESS = 100
LEAST_DRAWS = 20

Verdict = Literal["agree", "disagree", "imprecise", "one chain", "few draws"]


class Agreement(NamedTuple):
    """What the diagnostics show."""

    verdict: Verdict
    worst: str | None
    """The quantity with the largest R-hat."""
    r_hat: float
    ess: float
    """The smallest effective sample size."""
    num_failing: int
    num_quantities: int

    @classmethod
    def of(cls, table: pd.DataFrame, shape: Sequence[int]) -> Agreement:
        """Judge a table from `diagnostics.diagnose`, of so many chains and draws."""
        r_hats, ess = table["r_hat"].dropna(), float(table["ess_bulk"].min())
        failing = int((r_hats > MOST_RHAT).sum())
        verdict: Verdict = "agree"
        if shape[0] < 2:
            verdict = "one chain"
        elif shape[1] < LEAST_DRAWS:
            verdict = "few draws"
        elif failing:
            verdict = "disagree"
        elif r_hats.empty or ess < LEAST_ESS or not np.isfinite(table["mean"]).all():
            verdict = "imprecise"
        worst = None if r_hats.empty else str(r_hats.idxmax())
        return cls(verdict, worst, float(r_hats.max()), ess, failing, len(table))


class Structure(NamedTuple):
    """What was found among the nodes of one side."""

    num_nodes: int
    sizes: list[int]
    num_overlapping: int
    """Nodes in several clusters."""
    num_relevant: int
    num_disputed: int
    """Nodes that are probably relevant in a quarter of the chains, and probably not in another."""
    disputed_clusters: list[int]
    """The clusters that many draws lack, which are tentative."""

    @classmethod
    def of(cls, estimate: Estimate, relevance: np.ndarray) -> Structure:
        """Describe a cluster estimate, and relevance by chain and node."""
        members = estimate.members()
        counts = np.bincount(np.concatenate([np.empty(0, int), *members]))
        ordered, quarter = np.sort(relevance, axis=0), (len(relevance) - 1) // 4
        disputed = (ordered[quarter] < 1 / 3) & (ordered[-1 - quarter] > 2 / 3)
        return cls(
            num_nodes=relevance.shape[1],
            sizes=[len(nodes) for nodes in members],
            num_overlapping=int(np.sum(counts > 1)),
            num_relevant=int(np.sum(relevance.mean(0) > 0.5)),
            num_disputed=int(disputed.sum()),
            disputed_clusters=np.flatnonzero(estimate.is_tentative()).tolist(),
        )


class Summary(NamedTuple):
    """Everything that printing a fit says, beyond its `Record`."""

    sides: list[Structure]
    agreement: Agreement
    link_errors: np.ndarray
    """The Monte Carlo errors of the watched link probabilities; NaN with one chain."""
    truncated: float
    """The share of draws that use all of ``max_clusters``."""
    stability: Stability
    is_stable: bool
    stuck_chains: list[int]
    """Those that explain so much less than the others that results leave them out."""
    misses_structure: bool
    """Whether the chains agree, and yet plain disjoint groups explain the links better."""
    has_covariates: bool
    num_chains: int
    has_unused_weights: bool


def between_chain_error(means: np.ndarray) -> np.ndarray:
    """The standard error of the mean of the chains' means, which lie along the first axis."""
    if len(means) < 2:
        return np.full(means.shape[1:], np.nan)
    return means.std(0, ddof=1) / np.sqrt(len(means))
