"""Small, dense clusters for a start, each grown around a link that no earlier one covers."""

import numpy as np
from scipy import sparse

_TRIES_PER_CLUSTER, _HOPED_FOR = 4, 1000
_LEAST_DENSITY = 0.6
_MOST_CANDIDATES = 256
_SURVEYED_LINKS = 200
# The sampler drops a doubtful cluster much sooner than it finds a missing one.
_BENEFIT_OF_DOUBT = 3.0


def cliques(
    rng: np.random.Generator,
    graph: sparse.csr_array,
    labels: np.ndarray,
    bipartite: bool,
    most: int,
) -> list[np.ndarray]:
    """Up to ``most`` nearly complete subgraphs of a symmetric graph, the most telling first.

    One is kept if it explains its links better than degrees and the communities in ``labels`` do,
    by about what its members cost under the prior.
    """
    size, degrees = graph.shape[0], np.diff(graph.indptr)
    sources, targets = np.repeat(np.arange(size), degrees), graph.indices
    seeds, search = rng.permutation(graph.nnz), _Search(rng, graph, bipartite)
    # Only the links that close no short cycle will be left for the communities to explain.
    lone = 1 - closed_share(rng, graph, bipartite)
    volumes = np.bincount(labels, degrees)[labels[sources]]
    volumes[labels[sources] != labels[targets]] = graph.nnz
    surprise = np.log1p(volumes / degrees[sources] / degrees[targets] / (lone + 0.02))

    found: list[tuple[float, np.ndarray]] = []
    for tries, seed in enumerate(seed for seed in seeds if surprise[seed]):
        # A network with few cliques is not searched for as many as there is room for.
        if tries >= _TRIES_PER_CLUSTER * min(most, _HOPED_FOR + 2 * len(found)):
            break
        nodes, common = search.around(sources[seed], targets[seed])
        if not common.any():
            continue
        rows, columns, entries = search.links_among(nodes)
        kept = _dense_core(rows, columns, common if bipartite else None, len(nodes))
        # A member must earn its place with links that are not yet covered.
        kept &= np.bincount(rows, kept[columns] * surprise[entries], len(nodes)) > 0
        inside = entries[kept[rows] & kept[columns]]
        worth = surprise[inside].sum() / 2 - kept.sum() * np.log(size / max(kept.sum(), 1))
        if kept.sum() > 2 and worth > -_BENEFIT_OF_DOUBT:
            surprise[inside] = 0.0
            found.append((worth, nodes[kept]))
    return [nodes for _, nodes in sorted(found, key=lambda clique: -clique[0])[:most]]


def closed_share(rng: np.random.Generator, graph: sparse.csr_array, bipartite: bool) -> float:
    """About what share of the links close a triangle or, if bipartite, a square."""
    search, entries = _Search(rng, graph, bipartite), rng.integers(graph.nnz, size=_SURVEYED_LINKS)
    ends = zip(
        np.searchsorted(graph.indptr, entries, "right") - 1, graph.indices[entries], strict=True
    )
    return float(np.mean([search.around(*map(int, link))[1].any() for link in ends]))


class _Search:
    def __init__(self, rng: np.random.Generator, graph: sparse.csr_array, bipartite: bool) -> None:
        self.rng, self.bipartite = rng, bipartite
        self.starts, self.targets = graph.indptr, graph.indices
        self.places = np.full(graph.shape[0], -1)

    def around(self, source: int, target: int) -> tuple[np.ndarray, np.ndarray]:
        """Candidates for a link's cluster, and which of them are common neighbours of two others.

        The two are the link's ends or, if bipartite, its source and another of its target's.
        """
        others, second = np.array([source, target]), target
        if self.bipartite:
            others = self.rng.permutation(self._neighbours(target))[:_MOST_CANDIDATES]
            second = int(others[-1] if others[0] == source else others[0])
        common = np.intersect1d(self._neighbours(source), self._neighbours(second), True)
        if second == source or len(common) <= self.bipartite:
            common = common[:0]
        nodes = np.append(others, common[:_MOST_CANDIDATES])
        return nodes, np.arange(len(nodes)) >= len(others)

    def links_among(self, nodes: np.ndarray) -> tuple[np.ndarray, ...]:
        """Both ends of each link as places in ``nodes``, and its place in the graph."""
        lengths = self.starts[nodes + 1] - self.starts[nodes]
        rows = np.repeat(np.arange(len(nodes)), lengths)
        entries = np.arange(len(rows)) + (self.starts[nodes + 1] - lengths.cumsum())[rows]
        self.places[nodes] = np.arange(len(nodes))
        columns = self.places[self.targets[entries]]
        self.places[nodes] = -1
        return tuple(x[columns >= 0] for x in (rows, columns, entries))

    def _neighbours(self, node: int) -> np.ndarray:
        return self.targets[self.starts[node] : self.starts[node + 1]]


def _dense_core(
    rows: np.ndarray, columns: np.ndarray, second_side: np.ndarray | None, size: int
) -> np.ndarray:
    """Peel off the worst-linked nodes until each is linked to most of its possible partners."""
    kept = np.ones(size, bool)
    while kept.any():
        possible = kept.sum() - 1
        if second_side is not None:
            possible = np.where(second_side, kept[~second_side].sum(), kept[second_side].sum())
        density = np.bincount(rows, kept[columns], size) / np.maximum(possible, 1)
        worst = density[kept].min()
        if worst >= _LEAST_DENSITY:
            break
        kept &= density > (3 * worst + _LEAST_DENSITY) / 4
    return kept
