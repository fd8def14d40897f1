"""Chains that have settled on a poor explanation: some of them, or all."""

import numpy as np
from scipy import special

from rocs_ppl.blockmodel.families.counts import burst_log_prob
from rocs_ppl.data.network import Network
from rocs_ppl.gibbs.start import blocks
from rocs_ppl.posterior.checks import num_known_pairs

_LEAST_GAP, _LEAST_DEVIATIONS = 10.0, 5.0
# Beyond this, finding a partition takes longer than printing a fit should.
_MOST_LINKS = 100_000


def stuck_chains(log_lik: np.ndarray, network: Network) -> list[int]:
    """Those that explain less than half of what the best does, by far more than they wander."""
    means = log_lik.mean(1)
    floor = _log_lik(network.num_edges, num_known_pairs(network)) + _of_values(network)
    margin = _LEAST_GAP + _LEAST_DEVIATIONS * np.sqrt(log_lik.var(1).mean())
    return np.flatnonzero(means.max() - means > max(margin, (means.max() - floor) / 2)).tolist()


def misses_plain_groups(log_lik: np.ndarray, network: Network) -> bool:
    """Whether disjoint groups, after paying for their labels, explain more than any chain."""
    if not 0 < network.num_edges <= _MOST_LINKS:
        return False
    adjacency, kind = network.sparse_adjacency(), network.kind
    cross = blocks.links_cross(kind, adjacency)
    labels = blocks.partition(np.random.default_rng(0), kind, adjacency, cross)[1]
    count, ends = labels.max() + 1, (labels[: network.shape[0]], labels[-network.shape[1] :])
    sizes = [np.bincount(end, minlength=count).astype(float) for end in ends]
    pairs = sizes[0] * sizes[1]
    if kind != "bipartite":
        pairs -= np.bincount(ends[0][ends[0] == ends[1]], minlength=count)
    sources, targets = (end[nodes] for end, nodes in zip(ends, adjacency.nonzero(), strict=True))
    links = np.bincount(sources[sources == targets], minlength=count)
    everything = (
        adjacency.nnz,
        np.prod(network.shape, dtype=float) - (kind != "bipartite") * len(ends[0]),
    )
    plain = _log_lik(links, pairs) + _log_lik(
        everything[0] - links.sum(), everything[1] - pairs.sum()
    )
    plain = plain / (2 if kind == "undirected" else 1) + _of_values(network)
    cost = len(labels) * special.entr(np.bincount(labels) / len(labels)).sum()
    return bool(plain - cost - log_lik.mean(1).max() > _LEAST_GAP + count * np.log(adjacency.nnz))


def _of_values(network: Network) -> float:
    """What the links' values add to a plain explanation: each is one burst, or one coin's toss."""
    if network.values is None:
        return 0.0
    if network.outcome == "sign":
        return _log_lik(float(np.sum(network.values > 0)), network.num_edges)
    values, repeats = np.unique(network.values, return_counts=True)
    dispersions = np.geomspace(0.01, 15, 50)[:, None]
    return float(np.max(np.asarray(burst_log_prob(values, dispersions)) @ repeats))


def _log_lik(links: np.ndarray | float, pairs: np.ndarray | float) -> float:
    """Of blocks that each have their own density."""
    density = links / np.maximum(pairs, 1)
    return -float(np.sum(pairs * (special.entr(density) + special.entr(1 - density))))
