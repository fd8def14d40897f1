"""Large, sparse clusters for a start. Single flips could not grow these from a few nodes."""

import numpy as np
from scipy import sparse, special

_NUM_PASSES = 3
_FIRST_RESOLUTION = 2.0
_MOST_ROUNDS = 5
_MOVING_SHARE = 0.7
_COARSENING, _LEAST_RESOLUTION = 1.5, 0.2
# Beyond these nodes a sparse product waits on memory, and sorting each row is quicker.
_MOST_MULTIPLIED = 200_000


def communities(rng: np.random.Generator, graph: sparse.csr_array) -> np.ndarray:
    """A label for each node of a symmetric graph, by the Louvain method (Blondel et al. 2008).

    Each later pass rebuilds the communities from pieces of the last ones, at the resolution that is
    likeliest given those (Newman 2016). The usual resolution of 1 merges small clusters.
    """
    labels, resolution = np.zeros(graph.shape[0], int), _FIRST_RESOLUTION
    sources = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
    for _ in range(_NUM_PASSES):
        inside = graph.copy()
        inside.data *= labels[sources] == labels[graph.indices]
        labels = _agglomerate(rng, graph, inside, resolution)
        resolution = _resolution(_merged(graph, labels))
    return labels


def levels(rng: np.random.Generator, graph: sparse.csr_array) -> list[np.ndarray]:
    """`communities`, then ever coarser unions of them. Modularity cuts even a random graph up."""
    found = [communities(rng, graph)]
    coarse = _merged(graph, found[0])
    resolution = _resolution(coarse)
    while (resolution := resolution / _COARSENING) > _LEAST_RESOLUTION:
        groups = _agglomerate(rng, coarse, coarse, resolution)
        if groups.max() + 1 < len(groups):
            found.append(groups[found[-1]])
            coarse = _merged(coarse, groups)
    return found


def by_balance(rng: np.random.Generator, graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Move a signed graph's nodes, then join its groups, wherever the net weight inside rises."""
    labels = np.unique(labels, return_inverse=True)[1]
    for _ in range(_NUM_PASSES):
        coarse = _merged(graph, labels := _relabel(rng, graph, labels, 0.0))
        labels = _agglomerate(rng, coarse, coarse, 0.0)[labels]
    return labels


def saving(graph: sparse.csr_array, labels: np.ndarray) -> float:
    """The nats that a rate for each group saves over degrees alone, less those the labels cost."""
    merged, total = _merged(graph, labels), max(graph.sum(), 1)
    inside, chance = merged.diagonal(), merged.sum(1) ** 2 / total
    observed, expected = (np.append(x, max(total - x.sum(), 0)) / 2 for x in (inside, chance))
    sizes = np.bincount(labels, np.diff(graph.indptr) > 0)
    cost = sizes.sum() * special.entr(sizes / max(sizes.sum(), 1)).sum()
    return float(special.rel_entr(observed, expected + 1e-9).sum() - cost)


def _agglomerate(
    rng: np.random.Generator, graph: sparse.csr_array, inside: sparse.csr_array, resolution: float
) -> np.ndarray:
    """Group the nodes along the links ``inside``, group those groups, and correct the result."""
    groups = _relabel(rng, inside, np.arange(graph.shape[0]), resolution)
    if groups.max() + 1 == len(groups):
        return groups
    coarse = _merged(graph, groups)
    return _relabel(rng, graph, _agglomerate(rng, coarse, coarse, resolution)[groups], resolution)


def _relabel(
    rng: np.random.Generator, graph: sparse.csr_array, labels: np.ndarray, resolution: float
) -> np.ndarray:
    """Move nodes to their best labels, only some at a time so that neighbours do not swap."""
    size, degrees = len(labels), graph.sum(1)
    # An entry of nearly nothing on the diagonal makes staying one of every node's options.
    links = graph - sparse.diags_array(graph.diagonal() - 1e-3, dtype=graph.dtype)
    for _ in range(_MOST_ROUNDS):
        votes = _by_label(links, labels)
        nodes = np.repeat(np.arange(size), np.diff(votes.indptr))
        volumes = np.bincount(labels, degrees)[votes.indices]
        volumes -= degrees[nodes] * (votes.indices == labels[nodes])
        scores = votes.data - resolution / (abs(degrees).sum() + 1) * degrees[nodes] * volumes
        scores += 1e-6 * rng.random(len(scores))
        best = scores == np.maximum.reduceat(scores, votes.indptr[:-1])[nodes]
        wanted = labels.copy()
        wanted[nodes[best]] = votes.indices[best]
        if (wanted == labels).all():
            break
        labels = np.where(rng.random(size) < _MOVING_SHARE, wanted, labels)
    return np.unique(labels, return_inverse=True)[1]


def _indicator(labels: np.ndarray) -> sparse.csr_array:
    places = labels.astype(np.int32), np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(labels)), *places))


def _by_label(graph: sparse.csr_array, labels: np.ndarray) -> sparse.csr_array:
    """Add up the columns of each label."""
    if len(labels) <= _MOST_MULTIPLIED:
        return graph @ _indicator(labels)
    parts = graph.data.copy(), labels.astype(np.int32).take(graph.indices), graph.indptr.copy()
    sums = sparse.csr_array(parts, (graph.shape[0], labels.max() + 1))
    sums.sum_duplicates()
    return sums


def _merged(graph: sparse.csr_array, labels: np.ndarray) -> sparse.csr_array:
    return _indicator(labels).T.tocsr() @ _by_label(graph, labels)


def _resolution(merged: sparse.csr_array) -> float:
    """The logarithmic mean of the rates within and between groups, relative to chance."""
    total = merged.sum() + 2
    inside, chance = merged.trace() + 1, np.sum(merged.sum(1) ** 2) / total + 1
    within, between = inside / chance, (total - inside) / (total - chance)
    return max(1.0, (within - between) / np.log(within / between)) if within > between else 1.0
