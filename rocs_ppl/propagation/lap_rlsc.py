"""Goldberg, Zhu and Wright's (2007) Lap-RLSC: a kernel classifier that a mixed graph guides."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.limits import check_size
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.propagation.builders import feature_points, squared_distances
from rocs_ppl.propagation.graph import as_mixed_graph
from rocs_ppl.propagation.layout import Layout, entries, mixed, normalized
from rocs_ppl.propagation.methods import Normalize, checked_normalization
from rocs_ppl.propagation.result import Classification
from rocs_ppl.propagation.seeds import Seeds, as_seeds
from rocs_ppl.propagation.selection import choose_gamma
from rocs_ppl.propagation.solvers import Solution

MAX_NODES = 10_000


def lap_rlsc(
    graph: Any,
    labels: Any,
    features: Any,
    gamma: Any = 0.5,
    normalize: Normalize = "auto",
    *,
    ridge: float = 1e-6,
    smoothness: float = 1.0,
    bandwidth: float | None = None,
) -> Classification:
    """Classify nodes from their features, guided by a mixed graph. Takes up to 10,000 nodes.

    It minimises the labels' mean squared error, plus ``ridge`` times the squared norm of f under
    a Gaussian kernel, plus ``smoothness`` times f'Mf over the graph's total weight. Here
    M = gamma L_S + (1 - gamma) (L_D + 2 W_D), as in the paper's section 4.4. The scores are
    regression outputs, and may leave [0, 1].

    Parameters
    ----------
    graph, labels, normalize
        As for `wvrn_mg`, except that "row" is not allowed, as M must be symmetric.
    features
        As for `MixedGraph.from_features`: a DataFrame in any order, or rows in node order.
    gamma
        As for `wvrn_mg`. The default, 0.5, is Goldberg et al.'s own method.
    bandwidth
        The kernel's sigma; by default the root mean square distance between two nodes.
    """
    graph = as_mixed_graph(graph)
    size = len(graph.nodes)
    check_size(size, MAX_NODES, "nodes for Lap-RLSC, whose kernel is dense")
    if normalize == "row":
        raise ValueError("Lap-RLSC needs symmetric weights: use normalize='symmetric' or None.")
    if not (ridge > 0 and smoothness >= 0 and (bandwidth is None or bandwidth > 0)):
        raise ValueError("`ridge` and `bandwidth` must be above 0, and `smoothness` 0 or more.")
    seeds = as_seeds(labels, graph.node_index)
    if isinstance(features, pd.DataFrame):
        features = features.iloc[NodeIndex(features.index).positions(graph.nodes, "the features")]
    points = feature_points(features)
    if points.shape[0] != size:
        raise ValueError(f"The features have {points.shape[0]} rows, but there are {size} nodes.")
    kernel = squared_distances(points)[0]
    kernel /= -2 * (bandwidth**2 if bandwidth else kernel.mean() or 1)
    layout = normalized(graph.layout, size, checked_normalization(normalize))
    solver = _KernelSolver(layout, size, seeds, np.exp(kernel, out=kernel), ridge, smoothness)
    choice = choose_gamma(gamma, graph, solver, solver)
    return Classification("Lap-RLSC", graph, solver, solver, choice, graph.layout)


@dataclass(frozen=True)
class _KernelSolver:
    layout: Layout
    num_nodes: int
    seeds: Seeds
    kernel: np.ndarray
    ridge: float
    smoothness: float
    clamped = False
    reads_edges_only = False
    score_range = (-np.inf, np.inf)

    def solve(self, gammas: np.ndarray, used: np.ndarray) -> Solution:
        targets = self.seeds.distributions[:, :-1] - 1 / len(self.seeds.classes)
        x = np.empty((self.num_nodes, len(gammas), targets.shape[1]))
        for gamma in np.unique(gammas):
            # The graph term only deforms the kernel, so one factorisation serves every fold.
            system = self.smoothness / self.ridge * (self._penalty(gamma) @ self.kernel).T
            system[np.diag_indices_from(system)] += 1
            deformed = np.linalg.solve(system, self.kernel[:, self.seeds.positions])
            for problem in np.flatnonzero(gammas == gamma):
                kept = used[problem]
                gram = deformed[self.seeds.positions[kept]][:, kept]
                gram[np.diag_indices_from(gram)] += self.ridge * kept.sum()
                x[:, problem] = deformed[:, kept] @ np.linalg.solve(gram, targets[kept])
        return Solution(x, converged=True, num_iterations=0, residual=0.0)

    def components(self, gamma: float) -> np.ndarray:
        return np.ones(self.num_nodes, dtype=np.int32)  # the features join all nodes

    def _penalty(self, gamma: float) -> sparse.csr_array:
        """Return M over the total weight. Among C classes, unlike means f_i = -f_j / (C - 1)."""
        sources, targets, weights = mixed(entries(self.layout), gamma)
        weights = weights / (abs(weights).sum() / 2)
        strength = np.bincount(sources, abs(weights), self.num_nodes)
        votes = np.where(weights > 0, weights, weights / (len(self.seeds.classes) - 1))
        adjacency = sparse.csr_array((votes, (sources, targets)), self.kernel.shape)
        return sparse.diags_array(strength, dtype=float) - adjacency
