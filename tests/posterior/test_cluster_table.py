import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.blockmodel.parameters import Side
from tests.posterior.handmade import blocks, fit_of, parameters

LEFT, CORE, RIGHT = range(12), range(4), range(11, 20)


@pytest.fixture
def fit():
    """Two cliques that share node 11, less a link and an unknown pair; node 20 hangs on node 5."""
    graph = nx.compose(nx.complete_graph(LEFT), nx.complete_graph(RIGHT))
    graph.add_edge(5, 20)
    graph.remove_edge(0, 1)
    draws = [blocks([LEFT, CORE, RIGHT][: 2 + (i < 3)], 21) for i in range(5)]
    return fit_of(rp.Network(graph, missing=[(2, 3), (2, 19)]), [draws] * 2)


def test_a_row_describes_each_cluster(fit):
    table = fit.cluster_table()
    assert table["size"].tolist() == [12, 9, 4]
    assert table["density_inside"].tolist() == pytest.approx([64 / 65, 1, 4 / 5])
    assert table["density_outside"][0] == pytest.approx(9 / (12 * 9 - 1))
    assert table["stability"].tolist() == pytest.approx([1, 0.6, 1])
    assert table["tentative"].tolist() == [False, True, False]
    assert table["nested_in"].tolist() == [pd.NA, pd.NA, 0]
    assert table["links_to"].tolist()[:2] == [0, 1]
    assert table["leading_members"][0] == [4, 5, 6, 7, 8]


def test_only_attributes_that_set_a_cluster_apart_are_named(fit):
    nodes = np.arange(21)
    attributes = pd.DataFrame({"office": np.where(nodes < 12, "Boston", "Hartford")})
    attributes = attributes.assign(age=30.0 + nodes, coin=nodes % 2, blank=np.nan, node=nodes)
    found = fit.cluster_table(attributes.iloc[::-1])["attributes"]
    assert found[0] == "office = Boston (100% against 0%); low age (mean 35.5 against 46)"
    assert "high age" in found[1]
    with pytest.raises(ValueError, match="indexed by node"):
        fit.cluster_table(pd.DataFrame({"age": [1]}, ["stranger"]))


def test_the_shared_node_bridges(fit):
    bridging = fit.bridging()
    assert bridging[11] == pytest.approx(8 / 19)
    assert not bridging.drop(11).any()


def test_a_bipartite_cluster_faces_the_one_that_it_links_to():
    links = np.kron([[0, 1], [1, 0]], np.ones((4, 3)))
    sides = [Side(np.kron(np.eye(2), np.ones((size, 1))), np.ones(2 * size)) for size in (4, 3)]
    fit = fit_of(rp.Network(links, bipartite=True), [[parameters(sides, 1 - np.eye(2), -3)]])
    for table in fit.cluster_table((pd.DataFrame({"x": range(8)}), None)):
        assert table[["links_to", "density_inside", "density_outside"]].values.tolist() == [
            [1, 1, 0],
            [0, 1, 0],
        ]
    with pytest.raises(ValueError, match="a pair"):
        fit.cluster_table(pd.DataFrame({"x": range(8)}))


def test_a_fit_with_no_cluster_has_an_empty_table():
    fit = fit_of(rp.Network(nx.path_graph(5)), [[blocks([], 5)]])
    assert fit.cluster_table(pd.DataFrame({"x": range(5), "y": list("aabbb")})).empty
    assert not fit.bridging().any()
