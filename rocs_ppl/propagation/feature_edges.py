"""Node features as more similar edges, with a weight that held-out labels choose."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rocs_ppl.data.features import feature_similarity
from rocs_ppl.data.limits import check_size
from rocs_ppl.propagation.graph import MixedGraph
from rocs_ppl.propagation.selection import EVIDENCE_PER_LABEL, cross_validate
from rocs_ppl.propagation.solvers import Solver

MAX_NODES = 100_000

# The total weight of the feature edges, over that of the graph's own.
WEIGHTS = np.array([0, 0.25, 1, 4])
# Log-priors: for features that agree with the similar edges, and for features that do not.
_IF_AGREEING = np.array([-4, -2, 0, -2])
_IF_NOT = np.array([0, -4, -4, -4])

_DIMENSIONS = 32
_NEIGHBOURS = 30
_NODES_PER_NEIGHBOUR = 20  # in a small graph, more neighbours would have to cross classes
_MIN_AGREEMENT = 0.1
_SMOOTHING, _SMOOTHING_STEPS = 0.9, 8


class FeatureEdges(NamedTuple):
    """Edges to add to a graph's similar ones, and their weight as in `WEIGHTS`."""

    matrix: sparse.csr_array
    weight: float


def choose_feature_edges(
    graph: MixedGraph, features: Any, gamma: float, solver_for: Callable[[MixedGraph], Solver]
) -> FeatureEdges:
    """Join nodes with like features, and weigh those edges by cross-validation at this `gamma`."""
    check_size(len(graph.nodes), MAX_NODES, "nodes for features, which are compared in pairs")
    points = _embedded(feature_similarity(features, graph.node_index))
    similar = graph.similar
    own_weight = similar.sum() or graph.dissimilar.sum() or 1
    agreement = (points * (similar @ points)).sum() / own_weight / np.square(points).sum(1).mean()
    agreeing = agreement > max(_MIN_AGREEMENT, 2 / np.sqrt(graph.num_similar + 1))
    edges = _nearest_neighbours(_smoothed(points, similar) if agreeing else points)
    edges *= own_weight / edges.sum()

    log_weights = (_IF_AGREEING if agreeing else _IF_NOT).astype(float)
    if graph.num_similar + graph.num_dissimilar == 0:
        return FeatureEdges(edges, 1.0)
    for number, weight in enumerate(WEIGHTS):
        solver = solver_for(with_similar_edges(graph, weight * edges))
        curve, count = cross_validate(solver, np.array([gamma]))
        if curve is not None:
            log_weights[number] += EVIDENCE_PER_LABEL * count * curve.iloc[0]
    best = float(WEIGHTS[log_weights.argmax()])
    return FeatureEdges(best * edges, best)


def with_similar_edges(graph: MixedGraph, edges: sparse.csr_array) -> MixedGraph:
    """Return a graph with more similar edges."""
    if edges.count_nonzero() == 0:
        return graph
    return MixedGraph.from_matrices(graph.node_index, [graph.similar + edges, -graph.dissimilar])


def _embedded(similarity: Any) -> np.ndarray:
    """Return centred points whose angles follow the similarity's main directions."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    scale = sparse.diags_array(similarity.sum(axis=1) ** -0.5)
    vectors, sizes, _ = randomized_svd(scale @ similarity @ scale, _DIMENSIONS, random_state=0)
    points = normalize(vectors * sizes)
    return points - points.mean(axis=0)


def _smoothed(points: np.ndarray, similar: sparse.csr_array) -> np.ndarray:
    """Average each node's features with those around it, which removes much of their noise."""
    degrees = similar.sum(axis=1)[:, None]
    loop = degrees.sum() / similar.nnz
    smoothed = points
    for _ in range(_SMOOTHING_STEPS):
        around = (similar @ smoothed + loop * smoothed) / (degrees + loop)
        smoothed = (1 - _SMOOTHING) * points + _SMOOTHING * around
    return smoothed


def _nearest_neighbours(points: np.ndarray) -> sparse.csr_array:
    from sklearn.neighbors import kneighbors_graph
    from sklearn.preprocessing import normalize

    # Without this jitter, all nodes with equal features would choose the same few neighbours.
    jitter = np.random.default_rng(0).normal(scale=1e-4, size=points.shape)
    count = int(np.clip(len(points) // _NODES_PER_NEIGHBOUR, 1, _NEIGHBOURS))
    chosen = sparse.csr_array(kneighbors_graph(normalize(points) + jitter, count))
    return chosen.maximum(chosen.T)
