"""How far two halves of the chains give the same answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
_INTERVAL = 0.05, 0.95


class Stability(NamedTuple):
    """Each is from 0 to 1, or NaN if it does not apply or was not measured."""

    clusters: float = np.nan
    """Overlapping NMI, on the less stable side."""
    top_links: float = np.nan
    """The share of their top links that the halves have in common."""
    coefficients: float = np.nan
    """The overlap of their intervals over the union, for the least stable coefficient."""

    @property
    def is_enough(self) -> bool:
        return self.clusters >= ENOUGH and not (self.top_links < ENOUGH or self.coefficients < 0.75)


def compare(
    samples: Samples, sides: Sequence[Columns], network: Network, with_links: bool
) -> Stability:
    """The first half of the chains with the second. Each has the same mix of starts."""
    if samples.shape[0] < 2:
        return Stability()
    halves = np.array_split(np.arange(samples.shape[0]), 2)
    return Stability(
        min(_clusters(columns, halves) for columns in sides),
        _top_links(samples, network, halves) if with_links else np.nan,
        min((_intervals(draws, halves) for draws in samples.coefficients()), default=np.nan),
    )


def _clusters(columns: Columns, halves: list[np.ndarray]) -> float:
    first, second = (estimate(columns.of_chains(half)).members() for half in halves)
    if not first and not second:
        return 1.0
    return overlapping_nmi(first, second, range(columns.members.shape[1]))


def _top_links(samples: Samples, network: Network, halves: list[np.ndarray]) -> float:
    """Each half ranks the pairs that lead overall, which spares a second search."""
    rows, columns, _ = ranking.likeliest(samples, network, _NUM_CANDIDATES, None)
    means = pair_means(samples, rows, columns)
    first, second = (np.argsort(-means[half].mean(0))[:NUM_TOP_LINKS] for half in halves)
    return float(np.isin(first, second).mean()) if len(rows) else np.nan


def _intervals(draws: np.ndarray, halves: list[np.ndarray]) -> float:
    lower, upper = np.transpose([np.quantile(draws[half], _INTERVAL) for half in halves])
    union = upper.max() - lower.min()
    return float(max(upper.min() - lower.max(), 0) / union) if union else 1.0
