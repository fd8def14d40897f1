import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocs_ppl as rp


def test_a_batch_goes_to_each_group_that_has_no_label(blocks):
    matrix, groups = blocks((100,) * 8, degree=12, across=0.002)
    result = rp.wvrn_mg(matrix, {0: "a", 1: "a", 100: "b", 101: "b"})
    assert sorted(groups[result.suggest(6).index]) == [2, 3, 4, 5, 6, 7]


def test_a_large_unreached_component_comes_before_a_small_one():
    graph = nx.disjoint_union_all([nx.path_graph(3), nx.path_graph(2), nx.star_graph(20)])
    best = rp.wvrn_mg(graph, {0: "a", 2: "b"}).suggest(1)
    assert best.index[0] >= 5
    assert best[["label", "probability"]].isna().all(axis=None)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(seed=st.integers(0, 10**6), n=st.integers(1, 50))
def test_suggestions_are_distinct_unlabelled_and_in_order(seed, n):
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, seed % 60, seed), lambda node: (node, "x"))
    labels = {(0, "x"): "a", (1, "x"): "b"}
    table = rp.wvrn_mg(graph, labels).suggest(n)
    assert len(set(table.index) - set(labels)) == len(table) == min(n, 28)
    assert (np.diff(table["effect"]) <= 0).all()
    assert (table["effect"] >= 0).all()


@pytest.mark.parametrize("n", [0, 1.5])
@pytest.mark.parametrize("method", ["suggest", "suspects"])
def test_a_bad_count_is_named(graph_a, method, n):
    with pytest.raises(ValueError, match="n must be a whole number"):
        getattr(rp.wvrn_mg(graph_a, {0: 1, 1: 0}), method)(n)
