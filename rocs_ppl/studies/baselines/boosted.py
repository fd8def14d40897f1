"""Gradient boosting on path features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.products import inverse, row_products, unit_rows
from rocs_ppl.stacking.walks import lazy
from rocs_ppl.studies.baselines.fits import Scorer, check_dense_size, require_positive

_WALKS = (4, 7, 12)
_SOURCES_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class BoostedPaths:
    """Boosted trees on shared neighbours, paths, walks and each end's position.

    They learn to tell links hidden from the training network from uniformly drawn non-links, after
    Ghasemian et al. (2020). The scores only rank.

    Parameters
    ----------
    num_splits : int
        How many times a tenth of the links is hidden.
    words : matrix, optional
        Counts by node and word, rows before columns if bipartite. Their TF-IDF cosine is a
        feature, and so is that of a rank-64 embedding, smoothed over up to three steps.
    """

    num_splits: int = 5
    words: Any = None

    def __post_init__(self) -> None:
        require_positive(self, "num_splits")

    def fit(self, network: Network, seed: int = 0) -> Scorer:
        """Return the scorer of this network's pairs."""
        check_dense_size(network, "BoostedPaths")
        rng, graph = np.random.default_rng(seed), Graph.of(network)
        texts = []
        if self.words is not None:
            weighted = sparse.csr_array(TfidfTransformer().fit_transform(self.words))
            reduced = TruncatedSVD(min(64, weighted.shape[1]), random_state=seed)
            texts = [weighted, reduced.fit_transform(weighted)]
        tables, labels = [], []
        for _ in range(self.num_splits):
            hidden = rng.permutation(network.num_edges) < network.num_edges / 10
            drawn = rng.integers(network.shape, size=(4 * hidden.sum() + 100, 2)).T
            pairs = np.hstack([network.links[hidden].T, drawn[:, graph.is_absent(*drawn)]])
            tables.append(_features(graph.without(hidden), texts)(*pairs))
            labels.append(np.arange(pairs.shape[1]) < hidden.sum())
        trees = HistGradientBoostingClassifier(
            learning_rate=0.05,
            max_iter=200,
            max_leaf_nodes=15,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=seed,
        )
        with threadpool_limits(1):
            trees.fit(np.vstack(tables), np.concatenate(labels))
        features = _features(graph, texts)

        def score(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            with threadpool_limits(1):
                return trees.decision_function(features(rows, columns))

        return Scorer(network, score, is_probability=False)


def _features(graph: Graph, texts: list[Any]) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    links, degrees = graph.whole, graph.degrees
    square, component = links @ links, connected_components(links, directed=False)[1]
    clustering = (square * links).sum(axis=1) * inverse(degrees * (degrees - 1))
    sizes, reach = np.bincount(component)[component], np.diff(square.indptr)
    of_nodes = np.column_stack([degrees, clustering, graph.step @ degrees, sizes, reach])
    step = lazy(graph.step)
    vectors = list(texts)
    for _ in range(3 * bool(texts)):
        vectors.append(step @ vectors[-1])
    vectors = [unit_rows(each) for each in vectors]

    def features(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        rows, columns = graph.oriented(rows, columns)
        ends = columns + graph.offset
        shared = links[rows] * links[ends]
        count, first, second = shared.sum(axis=1), degrees[rows], degrees[ends]
        table = [
            count,
            shared @ inverse(degrees),
            count * inverse(first + second - count),
            count * inverse(np.minimum(first, second)),
            row_products(square, links, rows, ends),
            row_products(square, square, rows, ends),
            _walks(step, rows, ends) * inverse(first)[:, None],
            component[rows] == component[ends],
            of_nodes[rows],
            of_nodes[ends],
            *(row_products(each, each, rows, ends) for each in vectors),
        ]
        return np.column_stack(table)

    return features


def _walks(step: sparse.csr_array, rows: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The chance that a lazy walk from each end is at its row, after each number of steps."""
    sources, place = np.unique(rows, return_inverse=True)
    result = np.empty((len(rows), len(_WALKS)))
    for start in range(0, len(sources), _SOURCES_AT_ONCE):
        block = sources[start : start + _SOURCES_AT_ONCE]
        pairs = np.flatnonzero((place >= start) & (place < start + len(block)))
        state = np.zeros((step.shape[0], len(block)), np.float32)
        state[block, np.arange(len(block))] = 1
        for length in range(1, _WALKS[-1] + 1):
            state = step @ state
            if length in _WALKS:
                result[pairs, _WALKS.index(length)] = state[ends[pairs], place[pairs] - start]
    return result
