import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rocs_ppl as rp
from rocs_ppl.propagation.compatibility import fit_compatibility, path_counts
from rocs_ppl.propagation.seeds import as_seeds

CLASSES = np.repeat(["a", "b", "c"], 200)
LABELS = pd.Series(CLASSES)[::40]


def planted(partners):
    return nx.stochastic_block_model([200] * 3, 0.003 + 0.045 * np.eye(3)[partners], seed=0)


def test_paths_on_a_tree_are_counted_by_distance():
    tree = nx.random_labeled_tree(15, seed=0)
    graph = rp.MixedGraph(nx.to_numpy_array(tree, range(15)))
    seeds = as_seeds({node: node % 2 for node in range(15)}, graph.node_index)
    distances, members = nx.floyd_warshall_numpy(tree, range(15)), seeds.distributions
    expected = [members.T @ (distances == length) @ members for length in range(1, 6)]
    assert_allclose(path_counts(graph.similar, seeds), expected)


def test_exact_counts_give_back_their_matrix():
    step = np.array([[0.1, 0.8, 0.1], [0.8, 0.1, 0.1], [0.1, 0.1, 0.8]])
    counts = np.array([1e6 * np.linalg.matrix_power(step, length) for length in range(1, 6)])
    assert_allclose(fit_compatibility(counts) + 1 / 3, step, atol=1e-4)


def test_classes_that_link_to_unlike_classes():
    graph = rp.MixedGraph.from_network(planted([1, 0, 2]), LABELS)
    assert graph.compatibility.idxmax().to_dict() == {"a": "b", "b": "a", "c": "c"}
    sources, targets = graph.dissimilar.nonzero()
    assert (CLASSES[sources] != CLASSES[targets]).mean() > 0.98
    result = rp.wvrn_mg(graph, LABELS)
    assert (result.labels == CLASSES).mean() > 0.97
    assert result.proba.max(axis=1).mean() > 0.9
    with pytest.raises(ValueError, match="'d' had no label"):
        rp.wvrn_mg(graph, LABELS.to_dict() | {1: "d"}, 0.5)


def test_two_classes_that_repel_do_not_pass_for_two_that_attract(blocks):
    matrix, classes = blocks((400, 400), degree=12, across=9)
    labels = pd.Series(classes)[::40]
    graph = rp.MixedGraph.from_network(matrix, labels)
    assert graph.num_dissimilar > 5 * graph.num_similar
    assert (rp.wvrn_mg(graph, labels, 0.5).labels == classes).mean() > 0.98


def test_classes_that_prefer_themselves_leave_the_graph_as_it_is():
    network = planted([0, 1, 2])
    graph = rp.MixedGraph.from_network(network, LABELS)
    assert graph.num_dissimilar == 0
    assert rp.wvrn_mg(graph, LABELS).proba.equals(rp.wvrn_mg(network, LABELS).proba)


def test_a_graph_without_edges_and_one_with_signs():
    assert rp.MixedGraph.from_network(np.zeros((5, 5)), {0: "a", 1: "b"}).num_dissimilar == 0
    with pytest.raises(ValueError, match="from_signed"):
        rp.MixedGraph.from_network(np.array([[0, -1], [-1, 0]]), {0: "a", 1: "b"})
