import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl.data.edge_lists import list_edges
from rocs_ppl.propagation import builders, layout

SIGNED = np.array([[0, 2, -1, 0], [2, 0, 0, 0.5], [-1, 0, 0, 0], [0, 0.5, 0, 0]])
EDGES = [(0, 1, 2), (0, 2, -1), (1, 3, 0.5)]


@pytest.mark.parametrize(
    "signed",
    [
        SIGNED,
        pd.DataFrame(SIGNED),
        sparse.csr_matrix(SIGNED),
        sparse.csc_array(SIGNED),
        sparse.coo_array(SIGNED),
        sparse.lil_array(SIGNED),
        sparse.csr_array(SIGNED + np.eye(4)),
        sparse.csr_array(np.triu(SIGNED)),
        nx.from_numpy_array(SIGNED),
        nx.from_numpy_array(np.tril(SIGNED), create_using=nx.DiGraph),
        list_edges([*EDGES, (1, 0, 2), (0, 1, 2), (3, 3, 9), (2, 3, 0)]),
    ],
)
def test_every_form_gives_the_same_graph(signed):
    graph = rp.MixedGraph.from_signed(signed)
    assert_array_equal((graph.similar - graph.dissimilar).toarray(), SIGNED)
    assert repr(graph) == "MixedGraph(4 nodes, 2 similar and 1 dissimilar edges)"


def test_unequal_directions_are_averaged_and_opposite_ones_both_kept():
    graph = rp.MixedGraph.from_signed(sparse.csr_array([[0, 1, 2], [3, 0, 0], [-4, 0, 0]]))
    assert graph.similar.toarray()[0].tolist() == [0, 2, 2]
    assert graph.dissimilar.toarray()[0].tolist() == [0, 0, 4]


def test_the_users_matrix_is_neither_changed_nor_kept():
    matrix = sparse.csr_array(([1.0, 2, 3, 3, 3], [2, 1, 2, 0, 0], [0, 3, 4, 5]))
    graph = rp.MixedGraph(matrix)
    assert matrix.indices.tolist() == [2, 1, 2, 0, 0]
    matrix.data[:] = 0
    assert graph.similar.toarray()[0].tolist() == [0, 2.5, 3.5]


def test_two_graphs_are_matched_by_name():
    graph = rp.MixedGraph(nx.Graph([("a", "b")]), nx.Graph([("c", "b"), ("b", "a")]))
    assert graph.nodes.tolist() == ["a", "b", "c"]
    assert graph.similar.toarray()[1].tolist() == [1, 0, 0]
    assert graph.dissimilar.toarray()[1].tolist() == [1, 0, 1]


def test_a_network_is_a_similar_graph():
    assert rp.MixedGraph(rp.Network(nx.path_graph("abc"))).nodes.tolist() == list("abc")


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ((None, None), "Give a similar graph"),
        ((SIGNED, None), r"negative weight at \(0, 2\).*from_signed"),
        ((np.ones((3, 3)), np.ones((4, 4))), "3 nodes.*4"),
        ((np.ones((3, 3)), nx.path_graph("abc")), "'a' is not in the other graph"),
        ((np.ones((3, 4)), None), "not square"),
        ((nx.Graph(), None), "no nodes"),
        ((sparse.csr_array([[0, np.nan], [np.nan, 0]]), None), "finite"),
        ((sparse.csr_array([[0, np.inf], [np.inf, 0]]), None), "finite"),
        ((nx.Graph([(0, 1, {"weight": np.nan})]), None), "finite"),
    ],
)
def test_bad_graphs(graphs, message):
    with pytest.raises(ValueError, match=message):
        rp.MixedGraph(*graphs)


def test_weights_beyond_single_precision_are_kept(monkeypatch):
    monkeypatch.setattr(layout, "_LARGE_ENTRIES", 0)
    assert rp.MixedGraph.from_signed(SIGNED).layout.weights.dtype == np.float32
    for scale in (1e-60, 1e60):
        assert rp.MixedGraph.from_signed(scale * SIGNED).similar[0, 1] == 2 * scale


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, "No node is labelled"),
        ({"ann": 1, "bob": 1}, "Every label is 1"),
        ({"anne": 1, "bob": 0}, "'anne' is not in the graph.*'ann'"),
        (pd.Series([0, 1, 1], ["ann", "ann", "bob"]), "'ann' has two different labels"),
        ({"ann": {0: 0.5, 1: 0.9}}, "'ann' is not a distribution"),
        (pd.DataFrame({"label": ["x", "y"]}, ["ann", "bob"]), "dict or a Series"),
        ([0, 1, -1], "dict or a Series"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rp.wvrn_mg(nx.path_graph(["ann", "bob", "cy"]), labels)


def test_gaps_are_unlabelled_and_soft_labels_are_kept():
    path = nx.path_graph(3)
    assert rp.wvrn(path, pd.Series(["a", None, "b"])).labelled.tolist() == [True, False, True]
    assert_allclose(
        rp.wvrn(path, {0: {"a": 0.8, "b": 0.2}, 2: {"b": 1}}).scores["a"], [0.8, 0.4, 0]
    )


@pytest.mark.parametrize("columns", [2, 20])
def test_nearest_neighbours_match_brute_force(columns, monkeypatch):
    monkeypatch.setattr(builders, "_BLOCK_CELLS", 500)
    points = np.random.default_rng(0).integers(4, size=(60, columns))  # many ties
    squared = np.square(points[:, None] - points).sum(axis=2) + np.diag([np.inf] * 60)
    near = squared <= np.sort(squared)[:, [4]]
    near |= near.T
    expected = near * np.exp(-squared / 2 / np.sqrt(squared[near]).mean() ** 2)
    graph = rp.MixedGraph.from_features(pd.DataFrame(points + 1e6, range(100, 160)), k=5)
    assert_allclose(graph.similar.toarray(), expected, atol=1e-7)
    assert graph.nodes[0] == 100


def test_documents_with_no_word_in_common_are_not_joined():
    words = sparse.csr_array([[3, 1, 0], [1, 0, 0], [0, 0, 2], [0, 0, 0]])
    assert rp.MixedGraph.from_features(words, k=3).num_similar == 1


def test_two_thresholds():
    scores = np.array([[8, 6, 0], [6, 8, 3], [0, 3, 8]])
    listed = nx.Graph([(0, 1, {"weight": 6}), (0, 2, {"weight": 0}), (1, 2, {"weight": 3})])
    stored = sparse.coo_array(([6, 0, 3], ([0, 0, 1], [1, 2, 2])), (3, 3))
    for given in (scores, pd.DataFrame(scores), listed, stored):
        graph = rp.MixedGraph.from_scores(given, similar_from=6, dissimilar_to=0)
        assert (graph.similar - graph.dissimilar).toarray().tolist() == [
            [0, 1, -1],
            [1, 0, 0],
            [-1, 0, 0],
        ]
    with pytest.raises(ValueError, match="must be below"):
        rp.MixedGraph.from_scores(scores, similar_from=1, dissimilar_to=1)


def test_the_oracle_moves_only_unlike_edges_between_unlabelled_nodes():
    whole, truth = np.ones((12, 12)) - np.eye(12), pd.Series(np.arange(12) % 2)
    graph = rp.oracle_split(whole, truth, truth[:2], 0.4)
    assert graph.num_dissimilar == 0.4 * 5 * 5
    assert_array_equal((graph.similar + graph.dissimilar).toarray(), whole)
    sources, targets = graph.dissimilar.nonzero()
    assert (sources % 2 != targets % 2).all()
    assert sources.min() >= 2


def test_dissimilar_edges_may_keep_their_signs():
    graph = rp.MixedGraph(nx.Graph([("a", "b")]), nx.Graph([("b", "c", {"sign": -1})]))
    assert (graph.num_similar, graph.dissimilar[1, 2]) == (1, 1)


def test_a_file_is_a_graph(tmp_path):
    (path := tmp_path / "edges.csv").write_text("from,to,sign\na,b,+\nb,c,-\nc,c,+\nb,a,+\n")
    assert rp.wvrn_mg(path, {"a": "x", "c": "y"}).labels["b"] == "x"
    assert str(rp.MixedGraph.from_signed(path)).splitlines()[1:] == [
        "Read 4 edges as undirected: 1 self-loop (dropped), 1 repeat (merged), 0 zeros.",
        "Nodes from columns 'from', 'to'; weights from 'sign'.",
    ]
