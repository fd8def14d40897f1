from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.posterior import checks
from tests.posterior import handmade
from tests.posterior.handmade import KINDS, LINKS, blocks, fit_of, random_fit

pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("link", "diagonal"), LINKS)
def test_replicates_have_the_models_link_probabilities(kind, link, diagonal):
    fit, chains = random_fit(kind, link, diagonal, shape=(1, 1), seed=3)
    networks = fit.posterior_predictive(150).networks
    observed = np.mean([network.adjacency() for network in networks], axis=0)
    known = ~np.isnan(fit.network.adjacency())
    np.testing.assert_array_equal(~np.isnan(observed), known)
    expected = handmade.probabilities(chains, link)[0, 0]
    scores = (observed - expected) / np.sqrt(expected * (1 - expected) / 150)
    noise = ~np.outer(*(chains[0][0].sides[end].relevant > 0 for end in (0, -1)))
    for pairs in (known & noise, known & ~noise):
        independent = pairs.sum() / (1 + (kind == "undirected"))
        assert abs(scores[pairs].mean()) < 4 / np.sqrt(independent)
        assert np.mean(scores[pairs] ** 2) < 1 + 4 * np.sqrt(2 / independent)


@pytest.mark.parametrize("directed", [False, True])
def test_statistics_match_networkx(directed, monkeypatch):
    monkeypatch.setattr(checks, "_WALKS_AT_ONCE", 100)
    graph = nx.gnp_random_graph(25, 0.2, seed=0, directed=directed)
    plain, found = nx.Graph(graph), checks.profile(rp.Network(graph))
    degrees = [degree for _, degree in (graph.in_degree if directed else graph.degree)]
    name = "in_degree" if directed else "degree"
    expected = {
        "density": nx.density(graph),
        f"{name}_sd": np.std(degrees),
        "triangles": sum(nx.triangles(plain).values()) / 3,
        "transitivity": nx.transitivity(plain),
    } | ({"reciprocity": nx.reciprocity(graph)} if directed else {})
    assert {key: found.statistics[key] for key in expected} == pytest.approx(expected)
    partners = [len(nx.common_neighbors(plain, *edge)) for edge in plain.edges]
    np.testing.assert_array_equal(found.histograms["shared_partners"], np.bincount(partners))
    np.testing.assert_array_equal(found.histograms[name], np.bincount(degrees))


def test_four_cycles_of_a_bipartite_network():
    matrix = np.random.default_rng(0).random((6, 8)) < 0.5
    corners = [np.ix_(r, c) for r in combinations(range(6), 2) for c in combinations(range(8), 2)]
    statistics = checks.profile(rp.Network(matrix, bipartite=True)).statistics
    assert statistics["four_cycles"] == sum(matrix[block].all() for block in corners)


def test_checks_pass_the_true_model_and_catch_one_without_clusters(synthetic, synthetic_fit):
    good = synthetic_fit.posterior_predictive(200)
    assert good.checks().p_value.between(0.05, 0.95).all()
    observed, simulated = good.distributions()["degree"]
    assert observed.sum() == 50
    assert simulated.sum(axis=1).tolist() == [50] * 200
    flat = fit_of(synthetic.network, [[blocks([], 50, intercept=-1.34)]]).posterior_predictive(40)
    assert 0.05 < flat.checks().p_value["density"] < 0.95
    assert flat.checks().p_value["triangles"] == 0
    assert "triangles" in repr(flat)


@pytest.mark.parametrize("kind", KINDS)
def test_pointwise_log_likelihood_covers_each_known_pair_once(kind):
    fit, chains = random_fit(kind)
    data = fit.idata_with_log_likelihood().log_likelihood["link"]
    rows, columns = data["source_position"].to_numpy(), data["target_position"].to_numpy()
    adjacency = fit.network.adjacency()
    known = np.triu(~np.isnan(adjacency)) if kind == "undirected" else ~np.isnan(adjacency)
    np.testing.assert_array_equal([rows, columns], np.nonzero(known))
    chance = handmade.probabilities(chains)[..., rows, columns]
    expected = np.where(adjacency[rows, columns], chance, 1 - chance)
    np.testing.assert_allclose(np.exp(data), expected, atol=1e-6)


def test_arviz_compares_subsampled_fits_even_with_constant_pairs(synthetic, synthetic_fit):
    import arviz as az

    flat = fit_of(synthetic.network, [[blocks([], 50, intercept=-1.34)] * 50] * 2)
    fits = {"flat": flat, "rocs": synthetic_fit}
    data = {name: fit.idata_with_log_likelihood(200) for name, fit in fits.items()}
    pairs = [each.log_likelihood["observed_pair"].to_numpy() for each in data.values()]
    np.testing.assert_array_equal(*pairs)
    assert len(pairs[0]) == 200
    assert list(az.compare(data).index) == ["rocs", "flat"]
