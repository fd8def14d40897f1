"""A mixed graph inferred from a graph without signs, and some of its labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.propagation.compatibility import fit_compatibility, path_counts, spread_labels
from rocs_ppl.propagation.components import labelled_components
from rocs_ppl.propagation.fitting import fit_classes
from rocs_ppl.propagation.graph import MixedGraph
from rocs_ppl.propagation.layout import pack
from rocs_ppl.propagation.posterior import Evidence, Posterior
from rocs_ppl.propagation.seeds import Seeds, as_seeds

_REFINEMENTS = 2
_MIN_GAIN = 0.01  # in log-likelihood an edge
_SIGNIFICANT = 4.0  # standard errors


class InferredGraph(MixedGraph):
    """A graph whose edges are dissimilar where their ends probably differ in class.

    Attributes
    ----------
    compatibility : DataFrame, class by class
        The weight of the edges between two classes, over what chance would give: above 1 they
        attract, and below 1 they repel. If some class prefers another to itself, classification
        follows this table, which says more than the signs. Otherwise every edge is similar.
    """

    compatibility: pd.DataFrame
    is_assortative: bool

    def pattern(self, classes: pd.Index) -> np.ndarray:
        """Return each of these classes' vote for each."""
        order = self.compatibility.index.get_indexer(classes)
        if (order < 0).any():
            raise ValueError(
                f"Class {classes[order < 0].tolist()[0]!r} had no label when the graph was "
                "inferred. Call MixedGraph.from_network again with these labels."
            )
        return _votes(self.compatibility.to_numpy()[np.ix_(order, order)])


def infer_graph(unsigned: MixedGraph, labels: Any) -> InferredGraph:
    """Do the work of `MixedGraph.from_network`."""
    matrix, seeds = unsigned.similar, as_seeds(labels, unsigned.node_index)
    component_of = labelled_components(unsigned.layout, 1, matrix.shape[0], seeds.positions)
    alike = Evidence(unsigned.layout, 1, component_of)
    plain = fit_classes(alike, seeds, spread_labels(matrix, seeds, np.eye(len(seeds.classes))))

    counts = path_counts(matrix, seeds)
    unlike = Evidence(pack([-matrix]), 0, component_of)

    def fitted(lifts: np.ndarray) -> Posterior:
        return fit_classes(replace(unlike, pattern=_votes(lifts)), seeds, None)

    # Very few labels can miss part of the pattern, so "every class repels itself" is tried too.
    guesses = fit_compatibility(counts), -np.eye(len(seeds.classes))
    general = max(map(fitted, guesses), key=lambda fit: fit.edge_likelihood)
    for _ in range(_REFINEMENTS):
        general = fitted(_lifts(matrix, general))
    lifts = _lifts(matrix, general)

    prefers_another = (lifts.argmax(axis=1) != np.arange(len(lifts))).any()
    explains_more = general.edge_likelihood > plain.edge_likelihood + _MIN_GAIN
    is_assortative = not (prefers_another and (explains_more or _labels_repel(counts[0])))
    if is_assortative:
        signed, lifts = matrix, _lifts(matrix, plain)
    else:
        signed = _signed(matrix, general)
    graph = InferredGraph.from_matrices(unsigned.node_index, [signed])
    assert isinstance(graph, InferredGraph)
    graph.compatibility = pd.DataFrame(lifts, seeds.classes, seeds.classes)
    graph.is_assortative, graph.account = is_assortative, unsigned.account
    return graph


def evidence_for(
    graph: MixedGraph, added: sparse.csr_array | None, seeds: Seeds, by_signs: Evidence
) -> Evidence:
    """Return what the class model should explain: the signs, or the edges and their pattern.

    The signs were inferred from these very labels, so they would count the labels twice. `added`
    are any similar edges that features gave.
    """
    if not isinstance(graph, InferredGraph) or graph.is_assortative:
        return by_signs
    layout = pack([-graph.similar - graph.dissimilar, *([] if added is None else [added])])
    component_of = labelled_components(layout, 0.5, len(graph.nodes), seeds.positions)
    return Evidence(layout, 0.5, component_of, graph.pattern(seeds.classes))


def _votes(lifts: np.ndarray) -> np.ndarray:
    """Remove the part that random edges explain, whose share the model finds for itself."""
    return lifts - lifts.min() + 0.01 * (np.ptp(lifts) or 1)


def _lifts(matrix: sparse.csr_array, posterior: Posterior) -> np.ndarray:
    beliefs = posterior.beliefs * (posterior.evidence.component_of > 0)
    between = beliefs @ (matrix @ beliefs.T)
    between = (between + between.T) / (2 * between.sum() or 1) + 1e-9
    return between / np.outer(between.sum(axis=0), between.sum(axis=0))


def _labels_repel(adjacent: np.ndarray) -> bool:
    """Whether some class's labels are adjacent to each other clearly less often than by chance."""
    expected = adjacent.sum(axis=0) ** 2 / (adjacent.sum() or 1)
    return bool((expected - adjacent.diagonal() > _SIGNIFICANT * np.sqrt(2 * expected)).any())


def _signed(matrix: sparse.csr_array, posterior: Posterior) -> sparse.csr_array:
    sources, targets = matrix.tocoo().coords
    alike = sum(row[sources] * row[targets] for row in posterior.beliefs)
    weights = np.where(alike > 0.5, matrix.data, -matrix.data)
    return sparse.csr_array((weights, (sources, targets)), matrix.shape)
