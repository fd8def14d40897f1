"""Edges from features, by nearest neighbours, and from match scores, by two thresholds."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.edges import Edges, as_dense, as_edges, as_numbers
from rocs_ppl.data.graphs import is_graph
from rocs_ppl.data.limits import MAX_EDGES, check_size
from rocs_ppl.data.nodes import NodeIndex

_TIE = 1e-9
_BLOCK_CELLS = 4_000_000
_MAX_TREE_COLUMNS = 12


def feature_points(features: Any) -> Any:
    """Return finite feature rows: dense ones centred, sparse ones scaled to unit length."""
    points = as_numbers(features, "features").astype(float)
    points = sparse.csr_array(points) if sparse.issparse(points) else points
    if not np.isfinite(points.data if sparse.issparse(points) else points).all():
        raise ValueError("Features must be finite numbers, with no gaps.")
    if not sparse.issparse(points):
        return points - points.mean(axis=0)  # distances then lose no digits to a large offset
    lengths = np.sqrt(points.multiply(points).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ points


def squared_distances(points: Any, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared distances, and the inner products, of some rows with all rows."""
    norms = (points * points).sum(axis=1)
    products = as_dense(points[rows] @ points.T)
    return (norms[rows, None] + norms - 2 * products).clip(min=0), products


def nearest_neighbour_graph(
    features: Any, k: int, bandwidth: float | None
) -> tuple[NodeIndex, list[sparse.csr_array]]:
    """Return the nodes and the weights of `MixedGraph.from_features`."""
    points = feature_points(features)
    size = points.shape[0]
    if not isinstance(k, Integral) or not 1 <= k < size:
        raise ValueError(f"`k` must be a whole number from 1 to {size - 1}, not {k!r}.")
    if bandwidth is not None and not 0 < bandwidth < np.inf:
        raise ValueError(f"`bandwidth` must be above 0, not {bandwidth}.")
    check_size(size * k, MAX_EDGES, "edges")
    by_tree = not sparse.issparse(points) and points.shape[1] <= _MAX_TREE_COLUMNS
    sources, targets, lengths = (_search_tree if by_tree else _search_blocks)(points, k)
    ends = np.minimum(sources, targets), np.maximum(sources, targets)
    _, once = np.unique(ends[0].astype(np.int64) * size + ends[1], return_index=True)
    lengths = lengths[once]
    bandwidth = bandwidth or (lengths.mean() if lengths.any() else 1.0)
    # An outlier keeps its edges, however faint.
    weights = np.exp(-np.square(lengths / bandwidth) / 2).clip(min=1e-30)
    upper = sparse.csr_array((weights, (ends[0][once], ends[1][once])), shape=(size, size))
    nodes = NodeIndex(features.index if isinstance(features, pd.DataFrame) else range(size))
    return nodes, [upper + upper.T]


def _search_tree(points: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
    from scipy.spatial import KDTree

    tree = KDTree(points)
    radii = tree.query(points, [k + 1], workers=-1)[0][:, 0] * (1 + _TIE)
    counts = tree.query_ball_point(points, radii, return_length=True, workers=-1)
    check_size(counts.sum(), MAX_EDGES, "edges, counting ties")
    sources = np.arange(len(points)).repeat(counts)
    targets = np.concatenate(tree.query_ball_point(points, radii, workers=-1))
    sources, targets = sources[sources != targets], targets[sources != targets]
    return sources, targets, np.linalg.norm(points[sources] - points[targets], axis=1)


def _search_blocks(points: Any, k: int) -> tuple[np.ndarray, ...]:
    size = points.shape[0]
    step, found, count = max(_BLOCK_CELLS // size, 1), [], 0
    slack = _TIE * (points * points).sum(axis=1)
    for start in range(0, size, step):
        block = slice(start, start + step)
        squared, products = squared_distances(points, block)
        np.fill_diagonal(squared[:, start:], np.inf)
        if sparse.issparse(points):
            squared[products == 0] = np.inf
        radii = np.partition(squared, k - 1, axis=1)[:, k - 1] + slack[block]
        rows, targets = np.nonzero((squared <= radii[:, None]) & (squared < np.inf))
        found.append((rows + start, targets, np.sqrt(squared[rows, targets])))
        check_size(count := count + len(rows), MAX_EDGES, "edges, counting ties")
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def split_by_scores(scores: Any, similar_from: float, dissimilar_to: float) -> Edges:
    """Return edges of weight 1 for high scores, -1 for low ones and 0 for the rest."""
    if not dissimilar_to < similar_from:
        raise ValueError(
            f"`dissimilar_to` ({dissimilar_to}) must be below `similar_from` ({similar_from})."
        )

    def signs(values: np.ndarray) -> np.ndarray:
        return (values >= similar_from).astype(float) - (values <= dissimilar_to)

    # A matrix is thresholded first, because conversion drops zeros and a score of 0 counts.
    if sparse.issparse(scores):
        scores = sparse.coo_array(scores)
        return as_edges(sparse.coo_array((signs(scores.data), scores.coords), scores.shape))
    if isinstance(scores, Edges) or is_graph(scores):
        edges = as_edges(scores)
        return replace(edges, weights=signs(edges.weights))
    matrix = signs(as_numbers(scores, "scores"))
    labelled = isinstance(scores, pd.DataFrame)
    return as_edges(pd.DataFrame(matrix, scores.index, scores.columns) if labelled else matrix)
