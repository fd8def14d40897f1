import networkx as nx
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.studies import negatives
from rocs_ppl.studies.holdouts import AbsentLinks


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize("hard_negatives", [None, 3])
def test_test_links_are_absent_like_the_non_links(random_network, kind, hard_negatives):
    network = random_network(kind, unknown=0.1)
    (split,) = AbsentLinks(0.2, hard_negatives).splits(network)
    whole, train, test = network.adjacency(), split.train.adjacency(), (split.rows, split.columns)
    assert split.labels.sum() == round(0.2 * network.num_edges)
    assert split.train.num_edges == network.num_edges - split.labels.sum()
    np.testing.assert_array_equal(whole[test], split.labels)
    np.testing.assert_array_equal(train[test], 0)
    np.testing.assert_array_equal(np.isnan(train), np.isnan(whole))
    assert split.pairs == sorted(set(split.pairs))
    if not hard_negatives:
        assert split.weights.sum() == (train == 0).sum() / (1 + (kind == "undirected"))


def test_a_weighted_sample_gives_the_average_precision_of_all_pairs(monkeypatch):
    network = rp.Network(nx.powerlaw_cluster_graph(300, 3, 0.8, seed=0))
    (whole,) = AbsentLinks(0.2).splits(network)
    monkeypatch.setattr(negatives, "_MOST_OF_A_KIND", 3000)
    (sample,) = AbsentLinks(0.2).splits(network)
    assert len(sample.labels) < len(whole.labels) / 5
    assert sample.weights.sum() == pytest.approx(len(whole.labels))
    fit = rp.baselines.ResourceAllocation().fit(whole.train)
    exact, estimate = (x.score(fit.predict(x.pairs))["average_precision"] for x in (whole, sample))
    assert estimate == pytest.approx(exact, rel=0.15)


def test_hard_negatives_are_the_nearest_non_links_of_each_end():
    graph = nx.karate_club_graph()
    split = AbsentLinks(hard_negatives=3).hiding(rp.Network(graph), np.array([[2, 8]]))
    graph.remove_edge(2, 8)
    assert len(split.pairs) <= 7
    for end in 2, 8:
        others = [(end, x) for x in nx.non_neighbors(graph, end) if x not in (2, 8)]
        ranked = sorted(nx.resource_allocation_index(graph, others), key=lambda x: -x[2])
        assert {tuple(sorted(x[:2])) for x in ranked[:3]} <= set(split.pairs)


def test_a_mutual_arc_does_not_give_its_reverse_away():
    (split,) = AbsentLinks().splits(rp.Network(nx.karate_club_graph().to_directed()))
    np.testing.assert_array_equal(split.train.adjacency(), split.train.adjacency().T)


def test_boosted_paths_find_links_within_communities(blocks):
    (split,) = AbsentLinks(0.2).splits(blocks.network)
    for words in None, np.eye(3)[np.arange(36) % 3]:
        fit = rp.baselines.BoostedPaths(words=words).fit(split.train)
        assert split.score(fit.predict(split.pairs))["auc"] > 0.85


def test_the_links_that_stay_keep_their_counts():
    network = rp.Network(nx.karate_club_graph(), outcome="count")
    train = AbsentLinks().splits(network)[0].train
    np.testing.assert_array_equal(train.values, network.values_at(*train.links.T))
