from itertools import product

import numpy as np
import pytest

from rocs_ppl.posterior import probabilities, ranking
from rocs_ppl.posterior.ceiling import Ceiling
from tests.posterior import handmade
from tests.posterior.handmade import KINDS, LINKS, random_fit

CASES = [(kind, *link) for kind, link in zip(KINDS * 2, LINKS + LINKS[1:] + LINKS[:1], strict=True)]


def candidates(fit, chains):
    """Mean probabilities, with -1 for what cannot be a new link."""
    means = handmade.probabilities(chains, fit.link).mean((0, 1))
    means[fit.network.sparse_adjacency().toarray() > 0] = -1
    if fit.network.kind != "bipartite":
        np.fill_diagonal(means, -1)
    return means


@pytest.mark.parametrize(("kind", "link", "diagonal"), CASES)
def test_predictions_and_their_errors_match_first_principles(kind, link, diagonal):
    fit, chains = random_fit(kind, link, diagonal)
    means = handmade.probabilities(chains, link).mean(1)
    if kind != "bipartite":
        means *= 1 - np.eye(12)
    found, error = fit.predict(product(fit.network.rows, fit.network.columns), return_error=True)
    np.testing.assert_allclose(found, means.mean(0).ravel(), atol=1e-6)
    np.testing.assert_allclose(error, abs(means[0] - means[1]).ravel() / 2, atol=1e-6)
    assert fit.predict([]).shape == (0,)


@pytest.mark.parametrize(("link", "diagonal"), LINKS[:2])
def test_crowded_and_lone_pairs_in_uneven_batches(link, diagonal, monkeypatch):
    monkeypatch.setattr(probabilities, "_DRAWS_AT_ONCE", 3)
    monkeypatch.setattr(probabilities, "_MOST_PAIRS", 1024)
    fit, chains = random_fit("bipartite", link, diagonal, size=300, shape=(2, 5))
    rows, columns = np.random.default_rng(0).integers((300, 303), size=(20_000, 2)).T
    expected = handmade.probabilities(chains, link).mean(1)[:, rows, columns]
    found = probabilities.pair_means(fit.samples, rows, columns)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(("kind", "link", "diagonal"), CASES)
@pytest.mark.parametrize("most_listed", [0, 80, 1000])
def test_top_links_are_those_of_a_full_sort(kind, link, diagonal, most_listed, monkeypatch):
    monkeypatch.setattr("rocs_ppl.posterior.ceiling._MOST_LISTED_PAIRS", most_listed)
    monkeypatch.setattr(ranking, "_MOST_PAIRS_UNBOUNDED", 0)
    monkeypatch.setattr(ranking, "TILE", 8)
    monkeypatch.setattr(ranking, "_BOUNDED_COLUMNS", 16)
    monkeypatch.setattr(ranking, "_CANDIDATES_AT_ONCE", 50)
    fit, chains = random_fit(kind, link, diagonal, size=30)
    means = candidates(fit, chains)
    overall = np.where(np.tri(30), -1, means) if kind == "undirected" else means

    table = fit.top_links(15, interval=0.5)
    rows, columns = fit.network.pair_positions(table)
    np.testing.assert_allclose(table.probability, np.sort(overall, None)[:-16:-1], atol=1e-6)
    np.testing.assert_allclose(table.probability, overall[rows, columns], atol=1e-6)
    draws = handmade.probabilities(chains, link)[..., rows, columns]
    quartiles = np.quantile(draws, [0.25, 0.75], axis=(0, 1))
    np.testing.assert_allclose(table[["lower", "upper"]].T, quartiles, atol=1e-6)

    wanted = [25, 3, *range(4, 20)]
    table = fit.top_links(2, [f"n{i}" for i in [*wanted, 3]])
    rows, columns = fit.network.pair_positions(table)
    assert rows.tolist() == np.repeat(wanted, 2).tolist()
    np.testing.assert_allclose(means[rows, columns], np.sort(means[wanted])[:, :-3:-1].ravel())

    table = fit.top_links(2, fit.network.columns.names[:3], side="column")
    rows, columns = fit.network.pair_positions(table)
    assert columns.tolist() == [0, 0, 1, 1, 2, 2]
    np.testing.assert_allclose(means[rows, columns], np.sort(means.T[:3])[:, :-3:-1].ravel())


@pytest.mark.parametrize("kind", KINDS)
def test_asking_for_more_links_than_there_are_lists_each_once(kind):
    fit, chains = random_fit(kind)
    table = fit.top_links(1000)
    assert len(table) == np.sum(candidates(fit, chains) >= 0) // (1 + (kind == "undirected"))
    listed = set(zip(*fit.network.pair_positions(table), strict=True))
    assert len(listed) == len(table)
    assert listed >= set(map(tuple, fit.network.unknown))
    assert fit.top_links(0).empty
    assert fit.top_links(3, []).empty


@pytest.mark.parametrize(("kind", "diagonal", "seed"), list(product(KINDS, (True, False), (0, 1))))
def test_the_ceiling_is_above_every_probability(kind, diagonal, seed, monkeypatch):
    monkeypatch.setattr("rocs_ppl.posterior.ceiling._MOST_LISTED_PAIRS", 8 * seed)
    fit, chains = random_fit(kind, "poisson", diagonal, seed=seed)
    ceiling, (rows, columns) = Ceiling(fit.samples), map(np.arange, fit.network.shape)
    close = ceiling.of_pairs(rows, columns)
    assert np.all(close >= handmade.probabilities(chains, "poisson").mean((0, 1)))
    listed, by_row = ceiling.listed(rows).toarray(), ceiling.of_rows(rows, columns)[:, None]
    assert listed.any() == bool(seed)
    assert np.all(np.where(listed > 0, listed, by_row) >= close - 1e-6)


def test_bad_requests_name_their_cause():
    fit, _ = random_fit("bipartite", shape=(1, 3))
    with pytest.raises(ValueError, match="rows, which come first"):
        fit.predict([(0, "n0")])
    with pytest.raises(ValueError, match="has one"):
        fit.predict([("n0", 0)], return_error=True)
    with pytest.raises(ValueError, match="whole number"):
        fit.top_links(-1)
    with pytest.raises(TypeError, match=r"such as \['n0'\]"):
        fit.top_links(3, "n0")
    with pytest.raises(ValueError, match="between 0 and 1"):
        fit.top_links(3, interval=90)
