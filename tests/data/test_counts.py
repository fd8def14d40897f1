import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import rocs_ppl as rp


def counts_of(network):
    return network.sparse_adjacency(valued=True).toarray()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(arrays(int, (5, 5), elements=st.integers(0, 3)), st.booleans())
def test_every_form_of_a_network_gives_the_same_counts(matrix, directed):
    np.fill_diagonal(matrix, 0)
    matrix[0, 1] = matrix[1, 0] + 1
    whole = matrix if directed else matrix + matrix.T
    pairs = np.argwhere(matrix)
    events = np.repeat(pairs, matrix[*pairs.T], axis=0).tolist()
    graph = (nx.MultiDiGraph if directed else nx.MultiGraph)()
    graph.add_nodes_from(range(5))
    graph.add_edges_from(events)
    mirrored = pd.DataFrame(np.argwhere(whole), columns=["source", "target"])
    options = {"directed": directed, "outcome": "count"}
    for network in (
        rp.Network(whole, outcome="count", directed=directed or None),
        rp.Network(matrix, **options),
        rp.Network(graph, outcome="count"),
        rp.Network.from_edges(events, range(5), **options),
        rp.Network.from_edges(mirrored.assign(count=whole[whole > 0]), range(5), **options),
    ):
        np.testing.assert_array_equal(counts_of(network), whole)


def test_a_matrix_whose_counts_alone_are_lopsided_is_directed():
    assert rp.Network(np.array([[0, 2], [3, 0]]), outcome="count").kind == "directed"


def test_hiding_a_pair_takes_its_count_and_leaves_the_others():
    network = rp.Network.from_edges([("a", "b", 4), ("c", "b", 9), ("a", "c", 2)], outcome="count")
    hidden = network.hide([("b", "a")])
    np.testing.assert_array_equal(counts_of(hidden), [[0, 0, 2], [0, 0, 9], [2, 9, 0]])
    assert "counts up to 9" in repr(hidden)


def test_a_file_of_events_says_that_its_repeats_were_added(tmp_path):
    (tmp_path / "calls.csv").write_text("time,from,to\n1,a,b\n2,b,a\n3,a,b\n4,b,c\n")
    network = rp.read_network(tmp_path / "calls.csv", outcome="count")
    assert network.values.tolist() == [3, 1]
    assert "2 repeats (added)" in str(network)


@pytest.mark.parametrize(
    ("weight", "outcome", "message"),
    [
        (0.5, "count", r"whole numbers.*\('a', 'b'\)"),
        (-1, "count", "whole numbers"),
        (1e9, "count", "larger unit"),
        (1, "counts", "outcome must be one of"),
    ],
)
def test_what_is_no_count_is_refused(weight, outcome, message):
    with pytest.raises(ValueError, match=message):
        rp.Network.from_edges([("a", "b", weight), ("b", "c", 2)], outcome=outcome)
