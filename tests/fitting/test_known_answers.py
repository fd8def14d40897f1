"""Networks whose right answer is plain, on both sides of the switch between links.

Chains are short and few, to save time; `inference/known_answers.py` fits them with the defaults.
"""

import networkx as nx
import numpy as np
import pytest

import rocs_ppl as rp

LINKS = pytest.mark.parametrize("link", ["logistic", "poisson"])
ROOMY = 48  # a limit that no draw nears, which spares compiling again for more slots


def fit_of(network, link, num_warmup=150, **settings):
    return rp.ROCS(link, **settings).fit(network, 2, num_warmup, 20, 4, progress=False)


def as_lists(clusters):
    return sorted(map(sorted, clusters))


def runs(count, size):
    return np.arange(count * size).reshape(count, size).tolist()


@LINKS
@pytest.mark.parametrize("density", [1.0, 0.3])
def test_two_sides_that_link_only_across(link, density):
    across = np.random.default_rng(0).random((50, 50)) < density
    links = np.block([[0 * across, across], [across.T, 0 * across]])
    fit = fit_of(links, link, 600, max_clusters=ROOMY)
    assert as_lists(fit.clusters()) == runs(2, 50)
    chances = fit.predict(np.argwhere(np.ones((100, 100)))).reshape(100, 100)
    assert chances[:50, :50].mean() < 0.005
    assert chances[:50, 50:].mean() == pytest.approx(density, abs=0.02)
    table = fit.cluster_table()
    assert table["links_to"].tolist() == [1, 0]
    assert table["density_inside"].tolist() == [0, 0]


@LINKS
def test_directed_layers(link):
    layers = np.arange(120) // 30
    arcs = (layers[:, None] + 1 == layers) & (np.random.default_rng(0).random((120, 120)) < 0.35)
    fit = fit_of(rp.Network(arcs, directed=True), link)
    assert as_lists(fit.clusters()) == runs(4, 30)
    top = fit.top_links(100)
    assert (layers[top.source] + 1 == layers[top.target]).all()
    assert top.probability.mean() < 0.45


@LINKS
def test_many_small_bipartite_blocks(link):
    fit = fit_of(rp.Network(np.kron(np.eye(20), np.ones((7, 7))), bipartite=True), link, 60)
    assert [as_lists(side) for side in fit.clusters()] == [runs(20, 7)] * 2
    assert all((side > 0.5).all() for side in fit.relevance())


@LINKS
def test_the_karate_clubs_clusters_are_its_factions_and_not_its_hubs(link):
    graph = nx.karate_club_graph()
    graph.add_nodes_from(["alone", "also alone"])
    fit = rp.ROCS(link, max_clusters=ROOMY).fit(graph, 16, 300, 25, 20, progress=False)
    clubs = [[graph.nodes[node]["club"] for node in cluster] for cluster in fit.clusters()]
    assert not any(set(cluster) <= {0, 1, 2, 32, 33} for cluster in fit.clusters())
    majorities = [max(set(club), key=club.count) for club in clubs]
    assert set(majorities[:2]) == {"Mr. Hi", "Officer"}
    # On some seeds the nodes between the factions make a tentative cluster of their own.
    purities = np.array([max(map(club.count, club)) / len(club) for club in clubs])
    is_firm = ~fit.cluster_table()["tentative"].to_numpy()
    assert is_firm[:2].all()
    assert (purities[is_firm] >= 0.8).all()
    assert fit.relevance()[["alone", "also alone"]].tolist() == [0, 0]


@LINKS
def test_myriel_and_his_leaves_are_a_cluster(link):
    """Of the start and the consensus. `inference/known_answers.py` has the long chains."""
    graph = nx.les_miserables_graph()
    star = {"Myriel"} | {node for node in graph["Myriel"] if graph.degree(node) == 1}
    fit = rp.ROCS(link, max_clusters=ROOMY).fit(graph, 16, 20, 20, 1, progress=False)
    assert any(star <= cluster <= {"Myriel", *graph["Myriel"]} for cluster in fit.clusters())
    assert (fit.relevance()[list(star)] > 0.5).all()
    assert "weights went unused" in " ".join(str(fit).split())


def test_covariates_that_explain_a_network_are_given_the_credit():
    rng = np.random.default_rng(0)
    places = rng.random((71, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=-1)
    upper = np.triu(rng.logistic(size=distances.shape) < 1.5 - 8 * distances, 1)
    network = rp.Network(upper + upper.T, covariates={"distance": distances})
    # Draws that are close together would let a passing cluster pose as a lasting one.
    fit = rp.ROCS().fit(network, 4, 200, 25, 40, progress=False)
    assert fit.clusters() == []
    assert "the covariates and degrees explain the rest" in " ".join(str(fit).split())
    assert "noise" not in str(fit).split("Taking part")[1].split(".")[0]
    assert 0 < fit.stability()["coefficients"] <= 1
