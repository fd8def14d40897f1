"""The clusters of one set of nodes, by name, and the results that every kind of fit has."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.posterior.clusters import Estimate, estimate
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.stability import compare_clusters
from rocs_ppl.posterior.summary import Agreement, Structure


@dataclass(frozen=True, eq=False)
class Clustering:
    columns: Columns
    nodes: pd.Index
    partners: sparse.csr_array | None = None
    """The links among these nodes, if they can have any and are known."""

    @cached_property
    def estimate(self) -> Estimate:
        """Chains that differ can have more clusters between them than any draw has."""
        return estimate(self.columns, self.partners).firmest(self.columns.num_clusters().max())

    @cached_property
    def relevance(self) -> np.ndarray:
        """By chain and node."""
        return self.columns.relevance()

    def structure(self) -> Structure:
        return Structure.of(self.estimate, self.relevance)


class ClusterResults:
    """With several sets of nodes, each result comes as a tuple."""

    @property
    def converged(self) -> bool:
        """Whether the diagnostics show that the chains agree."""
        return self._agreement.verdict == "agree"

    def clusters(self) -> Any:
        """A point estimate of the clusters, pooled over chains: sets of nodes, largest first."""
        return by_side(
            [set(side.nodes[members].tolist()) for members in side.estimate.members()]
            for side in self._sides
        )

    def memberships(self) -> Any:
        """Probabilities, node by cluster. Column k is above one half for ``clusters()[k]``."""
        return by_side(side.estimate.frame(side.nodes) for side in self._sides)

    def relevance(self) -> Any:
        """By node, the probability of being relevant and in a lasting cluster with another."""
        return by_side(
            pd.Series(side.relevance.mean(0), side.nodes, name="relevance") for side in self._sides
        )

    @cached_property
    def _cluster_stability(self) -> float:
        return float(np.min([compare_clusters(x.columns, x.partners) for x in self._sides]))

    @cached_property
    def _sides(self) -> list[Clustering]:
        raise NotImplementedError

    @cached_property
    def _agreement(self) -> Agreement:
        raise NotImplementedError


def by_side(results: Iterable[Any]) -> Any:
    found = tuple(results)
    return found if len(found) > 1 else found[0]
