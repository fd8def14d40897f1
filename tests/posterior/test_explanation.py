import io
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import rocs_ppl as rp
from rocs_ppl.blockmodel.parameters import Side
from tests.posterior import handmade
from tests.posterior.handmade import KINDS, LINKS, blocks, fit_of, random_fit, shuffled

WEIGHTS = np.array([[4.0, -1.0], [0.5, 3.0]])


@pytest.fixture
def two_clusters():
    """A directed fit with clusters 0..6 and 6..11, in shuffled columns."""
    rng = np.random.default_rng(0)
    network = handmade.random_network(rng, "directed")
    draw = blocks([range(7), range(6, 12)], 12)
    draw.weights[:2, :2] = WEIGHTS
    draw = draw._replace(effects=(np.full(12, 0.25, np.float32), np.full(12, -0.75, np.float32)))
    return fit_of(network, [[shuffled(rng, draw) for _ in range(3)] for _ in range(2)])


def test_interactions_follow_the_clusters_through_any_column_order(two_clusters):
    np.testing.assert_allclose(two_clusters.interactions(), WEIGHTS)


def test_an_explanation_names_the_cluster_pairs_and_effects(two_clusters):
    explanation = two_clusters.explain("n6", "n9")
    assert list(explanation.terms["contribution"].items()) == [
        ("baseline", -3),
        ("both in cluster 1", 3),
        ("cluster 0 to 1", -1),
        ("target's degree effect", -0.75),
        ("source's degree effect", 0.25),
    ]
    assert logit(explanation.probability) == pytest.approx(-1.5)
    assert "log-odds" in repr(explanation)


def test_a_hub_counts_in_the_cluster_that_it_gathers_and_its_links_say_so():
    graph = nx.star_graph(6)
    graph.add_edges_from([(7, 1), (7, 8)])
    draw = blocks([[0], range(1, 7), [7]], 9, within=0.0)
    draw.weights[1, [0, 2]] = draw.weights[[0, 2], 1] = 6, 1
    fit = fit_of(rp.Network(graph), [[draw] * 2])
    assert fit.clusters() == [set(range(7))]  # without 7, which links to only one of them
    assert fit.relevance().tolist() == [1] * 7 + [0] * 2
    assert fit.explain(0, 3).terms["contribution"]["source's other ties to cluster 0"] == 6


@pytest.mark.parametrize(("kind", "link"), list(zip(KINDS, LINKS, strict=True)))
def test_the_terms_add_up(kind, link):
    fit, chains = random_fit(kind, *link)
    draws = [draw for chain in chains for draw in chain]
    chance = handmade.probabilities(chains, fit.link).reshape(6, *fit.network.shape)
    scaled = logit(chance) if fit.link == "logistic" else -np.log1p(-chance[:, :3, :6])
    for row, column in product(range(3), range(3, 6)):
        both = [d.sides[0].relevant[row] * d.sides[-1].relevant[column] > 0 for d in draws]
        found = fit.explain(fit.network.rows.names[row], fit.network.columns.names[column])
        total = found.terms["contribution"].sum()
        assert total == pytest.approx(scaled[both, row, column].mean(), abs=1e-5)
        assert found.noise == pytest.approx(1 - np.mean(both))


@pytest.mark.parametrize("side", ["row", "column"])
def test_a_new_node_matches_enumeration(side):
    rng = np.random.default_rng(0)
    extended = np.triu(rng.random((13, 13)), 1)
    extended += extended.T + np.eye(13)
    network = handmade.random_network(rng, "directed", similarities=[extended[:12, :12]])
    draw = handmade.random_parameters(rng, network, slots=3)
    draw = draw._replace(weights=3 * draw.weights).with_hyper("sharpness", np.float32(2))
    fit = fit_of(network, [[draw] * 40])
    old = draw.sides[0]
    votes = (extended[12, :12] + 0.01) ** 2
    votes *= (1 + 2) / votes.mean()
    joining = votes @ old.memberships / (1 + votes.sum())
    total, mass = 0, 0
    for row, donor in product(product((0, 1), repeat=3), range(12)):
        sides = (Side(np.vstack([old.memberships, row]), old.relevant[[*range(12), donor]]),)
        effects = tuple(each[[*range(12), donor]] for each in draw.effects)
        matrix = handmade.probabilities([[draw._replace(sides=sides, effects=effects)]])[0, 0]
        chance = (matrix if side == "row" else matrix.T)[12, :12]
        weight = (
            np.prod(np.where(row, joining, 1 - joining)) * chance[1] * chance[4] * (1 - chance[7])
        )
        total, mass = total + weight * chance, mass + weight
    similarity = pd.Series(extended[12, :12], network.nodes)[::-1]
    found = fit.predict_new(similarity, ["n1", "n4"], ["n7"], side=side)
    # Four standard errors of 40 times 64 particles, whose spread is at most one half.
    np.testing.assert_allclose(found, total / mass, atol=0.04)
    assert np.abs(found - fit.predict_new(similarity, side=side)).max() > 0.08


def test_bad_newcomers_are_refused(two_clusters):
    with pytest.raises(ValueError, match="no similarity"):
        two_clusters.predict_new(np.ones(12))
    with pytest.raises(ValueError, match="'n1' is in both"):
        two_clusters.predict_new(links=["n1"], non_links=["n1"])
    with pytest.raises(ValueError, match="not in the network"):
        two_clusters.predict_new(links=["stranger"])


def test_the_exported_graph_carries_the_results_into_graphml(two_clusters):
    graph = two_clusters.to_networkx()
    assert graph.is_directed()
    assert graph.nodes["n9"] == {"relevance": 1, "cluster": 1, "membership_1": 1}
    assert graph.nodes["n6"] == {"relevance": 1, "cluster": 0, "membership_0": 1, "membership_1": 1}
    assert graph.number_of_edges() == two_clusters.network.num_edges
    chances = [chance for *_, chance in graph.edges(data="probability")]
    np.testing.assert_allclose(chances, two_clusters.predict(list(graph.edges)))
    nx.write_graphml(graph, io.BytesIO())


def test_a_given_graph_is_copied_with_its_own_attributes():
    graph = nx.karate_club_graph()
    result = fit_of(rp.Network(graph), [[blocks([range(5)], 34)]]).to_networkx(graph)
    assert result.nodes[0] == {"club": "Mr. Hi", "relevance": 1, "cluster": 0, "membership_0": 1}
    assert set(result.edges[0, 1]) == {"weight", "probability"}
    assert "relevance" not in graph.nodes[0]


def test_rows_and_columns_with_the_same_names_stay_apart():
    network = rp.Network(np.eye(3), bipartite=True)
    graph = random_fit("bipartite", network=network)[0].to_networkx()
    assert list(graph.edges) == [(("row", i), ("column", i)) for i in range(3)]
    assert graph.nodes["column", 0]["bipartite"] == 1
