import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import rocs_ppl as rp
from rocs_ppl.stacking.evidence import Evidence
from rocs_ppl.stacking.stack import Stack

KINDS = ["undirected", "directed", "bipartite"]


def small(kind):
    rng = np.random.default_rng(0)
    points = rng.random((16, 3))
    links = rng.random((16, 16)) < 0.15
    if kind == "bipartite":
        return rp.Network(links[:12], bipartite=True, features=(points[:12], points))
    return rp.Network(links, directed=kind == "directed", features=points)


@pytest.mark.parametrize("kind", KINDS)
def test_the_offsets_are_how_often_a_pair_is_drawn(kind):
    """This is what keeps the probabilities calibrated, though most non-links are hard ones."""
    evidence = Stack(small(kind), 0).evidence
    graph = evidence.graph
    pairs = np.indices(graph.network.shape).reshape(2, -1)
    rows, columns = pairs[:, graph.is_absent(*pairs)]
    keys, first = np.unique(graph.keys(rows, columns), return_index=True)
    expected = 5 * np.exp(evidence.offsets(evidence.table(rows[first], columns[first])))
    drawn = np.bincount(graph.keys(*evidence.draw(5, np.random.default_rng(1))))[keys]
    assert expected.max() > 3 * expected.min()
    assert stats.chi2.sf(((drawn - expected) ** 2 / expected).sum(), len(keys)) > 0.001


def test_the_first_columns_are_the_known_path_scores():
    graph = nx.karate_club_graph()
    evidence, degree = Stack(rp.Network(graph), 0).evidence, graph.degree
    pairs = list(nx.non_edges(graph))
    two = [score for *_, score in nx.resource_allocation_index(graph, pairs)]
    three = [
        sum(1 / degree[x] / degree[y] for x in graph[u] for y in graph[v] if y in graph[x])
        for u, v in pairs
    ]
    for column, scores in zip(evidence.table(*np.array(pairs).T).T, (two, three), strict=False):
        assert column / column.sum() == pytest.approx(np.array(scores) / sum(scores), rel=1e-4)


@pytest.mark.parametrize("for_new", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_fold_measures_its_hidden_links_without_them(kind, for_new, monkeypatch):
    network, built = small(kind), []

    def spy(graph, *rest):
        built.append(graph.network)
        return Evidence(graph, *rest)

    monkeypatch.setattr("rocs_ppl.stacking.stack.Evidence", spy)
    links, num_hidden = set(map(tuple, network.links.tolist())), 0
    for _, examples in itertools.islice(Stack(network, 0).rehearsals(for_new), 3):
        pairs = np.column_stack(examples[:2])
        pairs = list(map(tuple, (np.sort(pairs) if kind == "undirected" else pairs).tolist()))
        assert [pair in links for pair in pairs] == examples.labels.tolist()
        assert set(map(tuple, built[-1].links.tolist())) == links - set(pairs)
        num_hidden += examples.labels.sum()
    assert num_hidden


def test_unknown_pairs_are_never_examples():
    network = small("undirected")
    network = network.hide([(0, x) for x in range(1, 6)])
    stack = Stack(network, 0)
    for for_new in False, True:
        for _, examples in itertools.islice(stack.rehearsals(for_new), 2):
            assert not stack.graph.is_unknown(examples.rows, examples.columns).any()
