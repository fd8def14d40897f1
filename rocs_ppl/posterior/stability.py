"""How far two halves of the chains give the same answers."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.posterior import ranking
from rocs_ppl.posterior.clusters import estimate
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.probabilities import pair_means
from rocs_ppl.posterior.samples import Samples
from rocs_ppl.studies.cluster_scores import overlapping_nmi

ENOUGH = 0.9
NUM_TOP_LINKS = 100

_NUM_CANDIDATES = 1000
_TIED = 0.01
_INTERVAL, _ENOUGH_OVERLAP = (0.05, 0.95), 0.75


class Stability(NamedTuple):
    """Each is from 0 to 1, or NaN if it does not apply or was not measured."""

    clusters: float = np.nan
    """Overlapping NMI, on the less stable side."""
    top_links: float = np.nan
    """The share of their top links that the halves have in common."""
    coefficients: float = np.nan
    """The overlap of their intervals over the union, for the least stable coefficient."""
    link_gap: float = np.nan
    """How much likelier a half finds its own remaining top links than the other's, on average."""

    @property
    def links_are_tied(self) -> bool:
        return self.top_links < ENOUGH and self.link_gap <= _TIED

    @property
    def is_enough(self) -> bool:
        links_differ = self.top_links < ENOUGH and not self.links_are_tied
        return self.clusters >= ENOUGH and not (links_differ or self.coefficients < _ENOUGH_OVERLAP)


def compare(samples: Samples, network: Network, clusters: float, with_links: bool) -> Stability:
    """Add to `compare_clusters`, which is often enough to show that the halves differ."""
    if samples.shape[0] < 2:
        return Stability()
    halves = _halves(samples.shape[0])
    shared, gap = _top_links(samples, network, halves) if with_links else (np.nan, np.nan)
    overlaps = (_intervals(draws, halves) for draws in samples.coefficients())
    return Stability(clusters, shared, min(overlaps, default=np.nan), gap)


def compare_clusters(columns: Columns, partners: sparse.csr_array | None) -> float:
    if columns.shape[0] < 2:
        return np.nan
    with ThreadPoolExecutor(2) as pool:
        halves = map(columns.of_chains, _halves(columns.shape[0]))
        first, second = (found.members() for found in pool.map(estimate, halves, [partners] * 2))
    if not first and not second:
        return 1.0
    return overlapping_nmi(first, second, range(columns.members.shape[1]))


def _halves(num_chains: int) -> list[np.ndarray]:
    """The first chains and the last, which have about the same mix of starts."""
    return np.array_split(np.arange(num_chains), 2)


def _top_links(samples: Samples, network: Network, halves: list[np.ndarray]) -> tuple[float, float]:
    """Each half ranks the pairs that lead overall, which spares a second search."""
    rows, columns, _ = ranking.likeliest(samples, network, _NUM_CANDIDATES, None)
    if not len(rows):
        return np.nan, np.nan
    by_chain = pair_means(samples, rows, columns)
    means = [by_chain[half].mean(0) for half in halves]
    first, second = (np.argsort(-each)[:NUM_TOP_LINKS] for each in means)
    contrast, shared = means[0] - means[1], np.isin(first, second)
    gap = (contrast[first].sum() - contrast[second].sum()) / max(2 * np.sum(~shared), 1)
    return float(shared.mean()), float(gap)


def _intervals(draws: np.ndarray, halves: list[np.ndarray]) -> float:
    lower, upper = np.transpose([np.quantile(draws[half], _INTERVAL) for half in halves])
    union = upper.max() - lower.min()
    return float(max(upper.min() - lower.max(), 0) / union) if union else 1.0
