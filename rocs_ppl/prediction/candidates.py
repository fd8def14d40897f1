"""The pairs worth scoring: those that some cheap score puts near its top."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rocs_ppl.stacking.evidence import Evidence
from rocs_ppl.stacking.graph import Graph, Pairs
from rocs_ppl.stacking.products import (
    capped_product,
    largest_in_rows,
    row_shares,
    scaled,
    transposed,
)

MOST_SCORED_WHOLE = 200_000
"""Up to this many pairs, all are candidates."""

_LEAST_OVERALL, _LEAST_FOR_NODE, _SURPLUS = 40_000, 300, 4


def overall(evidence: Evidence, count: int) -> Pairs:
    """Distinct pairs that are no links, among which the ``count`` likeliest should be."""
    graph = evidence.graph
    if _scores_all(graph, graph.num_pairs, count):
        return _distinct(graph, *np.indices(graph.network.shape, np.int32).reshape(2, -1))
    most, found = max(_LEAST_OVERALL, _SURPLUS * count, graph.network.num_edges // 10), []
    # Links take their places in a product too, and an undirected pair takes two.
    room = 2 * (most + graph.network.num_edges)
    for left, right in _products(evidence, int(np.sqrt(room)) + 1):
        cells = capped_product(left, transposed(right), 2 * room).tocoo()
        places = np.flatnonzero(~graph.is_linked(*cells.coords) & ~graph.is_loop(*cells.coords))
        best = places[np.argsort(-cells.data[places], kind="stable")[:most]]
        found.append(np.array(cells.coords)[:, best])
    return _distinct(graph, *np.hstack([*found, _unknown(graph, most)]))


def for_nodes(evidence: Evidence, count: int, nodes: np.ndarray, end: int) -> Pairs:
    """Likewise for each of some rows (``end`` 0) or columns (-1), which stay at that end."""
    graph, order = evidence.graph, -1 if end else 1
    num_others = graph.network.shape[-1 - end]
    if _scores_all(graph, len(nodes) * num_others, len(nodes) * count):
        own, others = np.repeat(nodes, num_others), np.tile(np.arange(num_others), len(nodes))
    else:
        most, keys = max(_LEAST_FOR_NODE, _SURPLUS * count), []
        links = (graph.links_back if end else graph.links)[nodes]
        for factors in _products(evidence, most + np.diff(links.indptr).max(), end):
            left, right = factors[::order]
            scores = left[nodes] @ transposed(right)
            places, others = largest_in_rows(scores - scores * links, most).nonzero()
            keys.append(nodes[places].astype(np.int64) * num_others + others)
        own, others = np.divmod(np.unique(np.concatenate(keys)), num_others)
    return _open_pairs(graph, *(own, others)[::order])


def _scores_all(graph: Graph, num_pairs: int, count: int) -> bool:
    # A covariate can favour any pair, and is held for every pair anyway.
    is_few = num_pairs <= max(MOST_SCORED_WHOLE, _SURPLUS * count)
    return is_few or graph.network.covariates is not None


def _products(
    evidence: Evidence, num_hubs: int, whole_end: int | None = None
) -> Iterator[tuple[sparse.csr_array, sparse.csr_array]]:
    """Yield scores as factors, ``left @ right.T``."""
    graph = evidence.graph
    for _, left, right in evidence.proposals:
        yield left, right
        if graph.network.kind == "undirected" and whole_end is not None:
            yield right, left
    if not graph.offset:  # shared neighbours as they favour small nodes, and a hub with any node
        yield row_shares(graph.whole), row_shares(graph.whole)
        yield scaled(graph.whole, graph.degrees), row_shares(graph.whole)
    if graph.network.kind == "directed":
        yield graph.links_back, scaled(sparse.eye_array(graph.network.shape[0]))
    degrees = [graph.links.sum(axis=axis)[None] + 1 for axis in (1, 0)]
    counts = [num_hubs, num_hubs]
    if whole_end is None:  # a short side leaves more of the pairs to the other
        counts = [max(num_hubs, num_hubs**2 // size) for size in graph.network.shape[::-1]]
    else:
        counts[whole_end] = graph.network.shape[whole_end]
    left, right = map(transposed, map(largest_in_rows, degrees, counts, strict=True))
    yield left, right


def _unknown(graph: Graph, most: int) -> np.ndarray:
    """An unknown pair beats an absent one with the same evidence, so these need less of it."""
    rows, columns = graph.network.unknown.T
    activity = (graph.degrees[rows] + 1) * (graph.degrees[columns + graph.offset] + 1)
    return graph.network.unknown[np.argsort(-activity, kind="stable")[:most]].T


def _distinct(graph: Graph, rows: np.ndarray, columns: np.ndarray) -> Pairs:
    keys = np.unique(graph.keys(rows, columns))
    return _open_pairs(graph, *np.divmod(keys, graph.network.shape[1]))


def _open_pairs(graph: Graph, rows: np.ndarray, columns: np.ndarray) -> Pairs:
    is_open = ~graph.is_linked(rows, columns) & ~graph.is_loop(rows, columns)
    return rows[is_open], columns[is_open]
