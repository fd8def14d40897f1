"""What each cluster is, seen in the network's own links, and which nodes bridge clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.posterior.clustering import Clustering
from rocs_ppl.posterior.visible import partners_of

_NUM_LEADING = 5
_NESTED_SHARE = 0.8


def describe(
    network: Network, sides: Sequence[Clustering], side: int, attributes: Any
) -> pd.DataFrame:
    """The table of `Fit.cluster_table`, for one side."""
    own, found = sides[side], sides[side].estimate
    members, others = found.majority(), sides[-1 - side].estimate.majority()
    links, unknown = (_matrix(network, pairs, side) for pairs in (network.links, network.unknown))
    sizes, count = members.sum(1).astype(float), members.shape[0]
    # The cluster that its members link to most beyond chance. Within one side that may be itself.
    between = (members @ links @ others.T).tocoo()
    chance = (members @ links.sum(1))[between.row] * (others @ links.sum(0))[between.col]
    between.data = between.data - chance / max(links.sum(), 1)
    partners = _best(between, count)
    if network.kind != "bipartite":
        facing = members
    else:
        facing = sparse.vstack([others, sparse.csr_array((1, others.shape[1]))], "csr")[partners]
    itself = network.kind != "bipartite"
    summed = [links, unknown]
    if network.values is not None:
        summed.append(_matrix(network, network.links, side, network.values))
    inside = [(members @ each).multiply(facing).sum(1) for each in summed]
    outside = [members @ x.sum(1) - y for x, y in zip(summed, inside, strict=True)]
    pairs = sizes * (facing.sum(1) - itself), sizes * (links.shape[1] - facing.sum(1))
    table = pd.DataFrame(
        {
            "size": sizes.astype(int),
            "density_inside": _share(inside[0], pairs[0] - inside[1]),
            "density_outside": _share(outside[0], pairs[1] - outside[1]),
            "stability": found.stability(),
            "tentative": found.is_tentative(),
            "nested_in": _nullable(_parents(members)),
            "links_to": _nullable(partners),
            "leading_members": _leading(own, links, facing),
        }
    )
    if network.values is not None:
        table["mean_inside"], table["mean_outside"] = (
            _share(x[2], x[0]) for x in (inside, outside)
        )
    if attributes is not None:
        from rocs_ppl.posterior.attributes import distinctive  # scipy.stats is slow to import

        table["attributes"] = distinctive(attributes, own.nodes, members)
    return table.rename_axis("cluster")


def bridging(network: Network, sides: Sequence[Clustering], side: int) -> pd.Series:
    """The Series of `Fit.bridging`, for one side."""
    partners, members = partners_of(network, side), sides[-1 - side].estimate.majority()
    clustered = partners @ (members.sum(0) > 0).astype(float)
    best = (partners @ members.T).max(1).toarray() if members.shape[0] else clustered
    return pd.Series(np.nan_to_num(1 - _share(best, clustered)), sides[side].nodes, name="bridging")


def _matrix(network: Network, pairs: np.ndarray, side: int, values: Any = None) -> sparse.csr_array:
    """The side's nodes by their partners. A directed pair counts half each way."""
    values = np.ones(len(pairs)) if values is None else values.astype(float)
    matrix = sparse.csr_array((values, tuple(pairs.T)), shape=network.shape)
    if network.kind == "bipartite":
        return sparse.csr_array(matrix.T) if side else matrix
    return (matrix + matrix.T) / (2 if network.kind == "directed" else 1)


def _parents(members: sparse.csr_array) -> np.ndarray:
    """For each cluster, the smallest larger one that holds most of it, or -1."""
    common, sizes = (members @ members.T).tocoo(), members.sum(1)
    holds = (common.data >= _NESTED_SHARE * sizes[common.row]) & (
        sizes[common.col] > sizes[common.row]
    )
    common.data = holds / sizes[common.col]
    return _best(common, len(sizes))


def _best(scores: sparse.coo_array, count: int) -> np.ndarray:
    """By row, the column of the highest positive score, or -1."""
    best, order = np.full(count, -1), np.argsort(scores.data, kind="stable")
    order = order[scores.data[order] > 0]
    best[scores.row[order]] = scores.col[order]
    return best


def _leading(
    side: Clustering, links: sparse.csr_array, facing: sparse.csr_array
) -> list[list[Any]]:
    """Sure members with many links inside."""
    found = side.estimate
    scores = found.probabilities.multiply(facing @ links.T) + found.probabilities
    scores = sparse.csr_array(scores.multiply(found.majority()))
    spans = map(slice, scores.indptr[:-1], scores.indptr[1:], strict=True)
    ranked = (scores.indices[x][np.lexsort((scores.indices[x], -scores.data[x]))] for x in spans)
    return [side.nodes[nodes[:_NUM_LEADING]].tolist() for nodes in ranked]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def _nullable(clusters: np.ndarray) -> Any:
    return pd.arrays.IntegerArray(clusters, clusters < 0)
