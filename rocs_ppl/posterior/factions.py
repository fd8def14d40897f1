"""Disjoint camps of a signed network, made from its clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.gibbs.start.communities import by_balance
from rocs_ppl.posterior.clustering import Clustering

# Only so many of the largest can gain allies, which bounds the memory.
_MOST_CAMPS = 32


def factions(network: Network, sides: Sequence[Clustering]) -> list[pd.Series]:
    """`Fit.factions`, for each side."""
    if network.outcome != "sign":
        raise ValueError("Factions need a network with outcome='sign'. See `clusters` instead.")
    signs = network.sparse_adjacency(valued=True)
    both_ways = [[None, signs], [signs.T, None]] if len(sides) == 2 else [[signs + signs.T]]
    graph = sparse.block_array(both_ways, format="csr")
    members = sparse.block_diag([side.estimate.majority().T for side in sides], "csr")
    size, count = members.shape
    labels = count + np.arange(size)
    if count:  # each node sets out from the cluster in which it has most friends, or else alone
        homes = members.multiply(graph @ members) + members * (2 * size)
        labels = np.where(members.sum(1) > 0, homes.argmax(1), labels)
    found = _by_size(by_balance(np.random.default_rng(0), graph, labels))
    found = _by_size(_allied(graph, found)[found])
    found[np.bincount(found)[found] == 1] = -1
    parts = np.split(found, [len(sides[0].nodes)])
    return [
        pd.Series(pd.arrays.IntegerArray(own, own < 0), side.nodes, name="faction")
        for side, own in zip(sides, parts, strict=False)
    ]


def _allied(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """By group, the larger one that it sides with, or itself if it opposes them all.

    Two are opposed if their net sign is below half of what chance would give their negative links.
    """
    groups = sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    count, own = min(np.sum(groups.sum(0) > 1), _MOST_CAMPS), np.arange(groups.shape[1])
    negative = (graph * (graph < 0)).sum(1) @ groups
    chance = np.outer(negative, negative[:count]) / min(negative.sum(), -1)
    margins = np.tril((groups.T @ graph @ groups[:, :count]).toarray() - chance / 2, -1)
    allies = np.column_stack([np.zeros(len(own)), margins]).argmax(1) - 1
    allies = np.where(allies < 0, own, allies)
    while (allies != allies[allies]).any():
        allies = allies[allies]
    return allies


def _by_size(labels: np.ndarray) -> np.ndarray:
    return pd.Series(labels).value_counts().index.get_indexer(labels)
