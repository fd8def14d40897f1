"""Choices by size, refusals, starts, and a fit from end to end."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.fitting.plans import choice
from rocs_ppl.gibbs.runner import Run, rounds
from rocs_ppl.gibbs.start.cliques import cliques
from rocs_ppl.gibbs.start.communities import communities


def ring(size):
    return rp.Network.from_edges(np.column_stack([np.arange(size), np.roll(np.arange(size), 1)]))


def test_auto_follows_the_size_and_the_settings():
    side = int(choice.MOST_DENSE_CELLS**0.5)
    assert choice.choose_family(rp.ROCS(), ring(side)).name == "logistic"
    assert choice.choose_family(rp.ROCS(), ring(side + 1)).name == "poisson"
    assert choice.choose_family(rp.ROCS(interactions="diagonal"), ring(5)).name == "poisson"
    with pytest.raises(ValueError, match="need link='poisson'"):
        rp.ROCS(link="logistic", interactions="diagonal")


@pytest.mark.parametrize(
    ("settings", "schedule", "remedy"),
    [
        ({"link": "logistic"}, {}, "link='poisson'"),
        ({"max_clusters": 10**10}, {}, "max_clusters"),
        ({"max_clusters": 10**6, "interactions": "full"}, {}, "interactions='diagonal'"),
        ({"max_clusters": 64}, {"num_samples": 10**7}, "thinning"),
    ],
)
def test_what_cannot_fit_is_refused(settings, schedule, remedy):
    with pytest.raises(ValueError, match=f"needs about [0-9,.]+ GiB.*{remedy}"):
        rp.ROCS(**settings).fit(ring(400_000), **schedule)


@pytest.mark.parametrize("most_multiplied", [0, 3000])
def test_communities_separate_many_small_clusters(most_multiplied, monkeypatch):
    monkeypatch.setattr("rocs_ppl.gibbs.start.communities._MOST_MULTIPLIED", most_multiplied)
    data = rp.datasets.planted(3000, 30_000, 60, overlap=0.0)
    labels = communities(np.random.default_rng(0), data.network.sparse_adjacency())
    found = [set(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    assert rp.overlapping_nmi(found, data.clusters) > 0.97


@pytest.mark.parametrize("bipartite", [False, True])
def test_a_clique_is_found_among_random_links(bipartite):
    graph = nx.gnm_random_graph(500, 500, seed=0)
    graph.remove_edges_from([(i, j) for i, j in graph.edges if bipartite and (i + j) % 2 == 0])
    graph.add_edges_from(
        (i, j) for i in range(12) for j in range(i) if (i + j) % 2 or not bipartite
    )
    adjacency = nx.to_scipy_sparse_array(graph)
    found = cliques(np.random.default_rng(0), adjacency, np.zeros(500, int), bipartite, 50)
    assert set(found[0]) == set(range(12))


@pytest.mark.parametrize(
    "model",
    [rp.ROCS(), *(rp.ROCS("poisson", interactions=x) for x in ("auto", "full", "diagonal"))],
)
@pytest.mark.parametrize("links", [np.zeros, np.ones, lambda shape: np.tri(*shape)])
@pytest.mark.parametrize("shape", [(2, 2), (9, 9), (1, 4), (7, 3)])
def test_any_network_has_a_finite_start(shape, links, model):
    bipartite = shape[0] != shape[1]
    network = rp.Network(links(shape), bipartite, directed=None if bipartite else shape[0] > 2)
    params = choice.plan_for(model, network).starter.of_chain(0, 0).params
    assert np.isfinite(params.weights).all()
    assert params.weights.min() >= 0 if model.is_sparse else params.weights.min() > 0
    assert np.isfinite([params.intercept, *params.hyper.values(), *params.effects[-1]]).all()
    assert len(params.effects[-1]) == len(params.sides[-1].memberships) == shape[1]


def test_a_fit_recovers_overlapping_clusters_and_extends_as_if_unbroken():
    data = rp.datasets.planted(1000, 12_000, 8)
    model, schedule = rp.ROCS(), {"num_chains": 2, "num_warmup": 30, "thinning": 2}
    fit = model.fit(data.network, num_samples=10, progress=False, **schedule)
    assert "poisson link" in repr(fit)
    assert rp.overlapping_nmi(fit.clusters(), data.clusters) > 0.9
    half = model.fit(data.network, num_samples=5, progress=False, **schedule)
    longer = model.extend(half, 5, progress=False)
    np.testing.assert_array_equal(longer.samples.log_lik, fit.samples.log_lik)


def test_a_chain_that_outgrows_its_slots_and_lists_goes_on_finding_clusters():
    network = rp.Network(nx.caveman_graph(234, 3))
    target, starter, *_ = choice.plan_for(rp.ROCS(), network)
    cramped = replace(starter, capacity=192, width=1)
    run = Run(0, 150, 2, [cramped.of_chain(0, 0)], [[]])
    for _ in rounds(run, target, 190):
        pass
    params = run.states[0].params
    assert len(params.weights) > 192
    assert params.sides[0].memberships.shape[1] > 1
    assert params.weights.min() > 0
    assert np.sum(np.unique(params.sides[0].memberships, return_counts=True)[1] == 3) > 200
