"""Blocks of links that are plain to see: communities, cliques, and groups that link to others."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rocs_ppl.data.kinds import Kind
from rocs_ppl.gibbs.start.cliques import cliques, closed_share
from rocs_ppl.gibbs.start.communities import levels, saving

_SAME_JACCARD = 0.5
_LEAST_LEAVES = 3
_MOST_QUICK_ENTRIES, _MOST_CLOSED_SHARE = 100_000, 0.5


class Blocks(NamedTuple):
    clusters: tuple[list[np.ndarray], ...]
    """By side, the members of each."""
    entries: list[tuple[int, int]]
    """The clusters of the sources and of the targets of each block."""


def links_cross(kind: Kind, adjacency: sparse.csr_array) -> bool:
    """Whether groups that link to other groups describe a network better than communities do."""
    if kind == "bipartite":
        return True
    rng, plain = np.random.default_rng(0), _within(kind, adjacency)
    # Groups that link only to others close no triangles, and looking is far quicker than grouping.
    is_large = plain.nnz > _MOST_QUICK_ENTRIES
    if not plain.nnz or (is_large and closed_share(rng, plain, False) > _MOST_CLOSED_SHARE):
        return False
    within, across = (
        max(saving(x, y) for y in levels(rng, x)) for x in (plain, _across(adjacency))
    )
    return across / (2 if kind == "undirected" else 1) > 1.2 * max(within, 0)


def partition(
    rng: np.random.Generator, kind: Kind, adjacency: sparse.csr_array, cross: bool
) -> tuple[sparse.csr_array, np.ndarray]:
    """A symmetric graph and its groups. If links ``cross``, its targets follow its sources."""
    graph = _across(adjacency) if cross else _within(kind, adjacency)
    return graph, max(levels(rng, graph), key=lambda x: (len(_groups(x)) > 1, saving(graph, x)))


def find(
    rng: np.random.Generator,
    kind: Kind,
    adjacency: sparse.csr_array,
    cross: bool,
    most: int,
    detail: float,
    with_stars: bool = False,
) -> Blocks:
    """Up to ``most`` clusters a side. ``detail`` is the share of the cliques to take."""
    size = adjacency.shape[0]
    if not adjacency.nnz:
        return Blocks(([], []) if kind == "bipartite" else ([],), [])
    graph, labels = partition(rng, kind, adjacency, cross)
    groups = _groups(labels)
    if kind == "bipartite":
        groups = groups[:most]
        groups += _some(cliques(rng, graph, labels, True, most - len(groups)), detail)
        sides = [x[x < size] for x in groups], [x[x >= size] - size for x in groups]
        return Blocks(sides, [(k, k) for k in range(len(groups))])
    clusters, entries = groups[:most], [(k, k) for k in range(min(len(groups), most))]
    if cross:
        clusters, entries = _shared([(x[x < size], x[x >= size] - size) for x in groups], most)
    plain = sparse.csr_array(adjacency.maximum(adjacency.T))
    for hub, leaves in _stars(plain)[: with_stars * (most - len(clusters)) // 4]:
        # Without a cluster of its own the hub falls into the noise, and its leaves then scatter.
        clusters = [*(np.setdiff1d(nodes, leaves) for nodes in clusters), np.array([hub]), leaves]
        ways = adjacency[[hub]][:, leaves].nnz, adjacency[leaves][:, [hub]].nnz
        slots = len(clusters) - 2, len(clusters) - 1
        entries += [way for way, count in zip((slots, slots[::-1]), ways, strict=True) if count]
    small = _some(cliques(rng, plain, labels[:size], False, most - len(clusters)), detail)
    entries += [(k, k) for k in range(len(clusters), len(clusters) + len(small))]
    return Blocks((clusters + small,), entries)


def with_quarrels(
    rng: np.random.Generator, kind: Kind, found: Blocks, negative: sparse.csr_array, most: int
) -> Blocks:
    """Add the blocks of the negative links, which join groups to other groups."""
    room = most - len(found.clusters[0]) if kind == "bipartite" else most
    both = found, find(rng, kind, negative, True, room, 0.0)
    ends = [(x.clusters[0][i], x.clusters[-1][j]) for x in both for i, j in x.entries]
    if kind == "bipartite":
        sides = tuple([pair[end] for pair in ends] for end in (0, 1))
        return Blocks(sides, [(k, k) for k in range(len(ends))])
    clusters, entries = _shared(ends, most)
    return Blocks((clusters,), entries)


def trial(
    kind: Kind, adjacency: sparse.csr_array, cross: bool, most: int, detail: float
) -> tuple[int, int]:
    """In a trial start, how many clusters a side has, and the most that one node is in."""
    sides = find(np.random.default_rng(0), kind, adjacency, cross, most, detail).clusters
    counts = (np.bincount(np.concatenate([np.zeros(0, int), *side])) for side in sides)
    return len(sides[0]), max(int(each.max(initial=0)) for each in counts)


def _within(kind: Kind, adjacency: sparse.csr_array) -> sparse.csr_array:
    return adjacency if kind == "undirected" else sparse.csr_array(adjacency + adjacency.T)


def _across(adjacency: sparse.csr_array) -> sparse.csr_array:
    """The graph in which each node is there once as a source, and after those once as a target."""
    return sparse.block_array([[None, adjacency], [adjacency.T, None]], format="csr")


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    """Those of more than two nodes, largest first."""
    groups = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    return sorted((nodes for nodes in groups if len(nodes) > 2), key=len, reverse=True)


def _stars(graph: sparse.csr_array) -> list[tuple[int, np.ndarray]]:
    """Hubs that are the only neighbour of most of theirs, with those leaves; largest first."""
    degrees = np.diff(graph.indptr)
    counts = graph @ (degrees == 1).astype(int)
    hubs = np.flatnonzero((counts >= _LEAST_LEAVES) & (2 * counts > degrees))
    rows = ((int(x), graph.indices[graph.indptr[x] : graph.indptr[x + 1]]) for x in hubs)
    return sorted(((hub, x[degrees[x] == 1]) for hub, x in rows), key=lambda star: -len(star[1]))


def _some(found: list[np.ndarray], share: float) -> list[np.ndarray]:
    return found[: math.ceil(share * len(found))]


def _shared(
    blocks: list[tuple[np.ndarray, np.ndarray]], most: int
) -> tuple[list[np.ndarray], list[tuple[int, int]]]:
    """Clusters and entries. Sets of sources or targets that are much alike are one cluster."""
    clusters: list[set[int]] = []

    def place(nodes: set[int]) -> int:
        for index, other in enumerate(clusters):
            if len(nodes & other) > _SAME_JACCARD * len(nodes | other):
                return index
        clusters.append(nodes)
        return len(clusters) - 1

    entries = set()
    for sources, targets in blocks:
        if len(clusters) + 2 > most:
            break
        entries.add((place(set(sources.tolist())), place(set(targets.tolist()))))
    return [np.array(sorted(nodes), int) for nodes in clusters], sorted(entries)
