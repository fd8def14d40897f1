"""A directed network whose links tend to be returned."""

import jax
import numpy as np
import pytest
from scipy.special import expit

import rocs_ppl as rp
from rocs_ppl.blockmodel.reciprocity import Reciprocated

SIZE, RECIPROCITY = 60, 2.5
GROUPS = np.arange(SIZE) // 30
COVARIATE = np.random.default_rng(0).normal(size=(SIZE, SIZE))
CHANCES = expit(-2 + 2 * (GROUPS[:, None] == GROUPS) + 0.7 * COVARIATE)
PAIRS = np.argwhere(~np.eye(SIZE, dtype=bool))


@pytest.fixture(scope="module")
def links():
    truth = Reciprocated(CHANCES, np.full(CHANCES.shape, RECIPROCITY), None)
    return np.asarray(truth.sample(jax.random.key(0))) * ~np.eye(SIZE, dtype=bool)


@pytest.fixture(scope="module")
def fit(links):
    network = rp.Network(links, covariates={"x": COVARIATE}, missing=[(0, 1), (1, 0), (2, 3)])
    return rp.ROCS(reciprocity=True, max_clusters=6).fit(network, 2, 150, 25, 4, progress=False)


def test_the_reciprocity_the_coefficient_and_the_groups_come_back(fit):
    table = fit.diagnostics().loc[["reciprocity", "coefficient of x"]]
    assert np.all(abs(table["mean"] - [RECIPROCITY, 0.7]) < 3 * table["sd"])
    assert np.all(table["sd"] < [0.3, 0.1])
    assert rp.best_match_f1(fit.clusters(), [set(range(30)), set(range(30, 60))]) > 0.95


def test_a_prediction_heeds_the_other_direction_if_that_is_known(fit, links):
    found, is_returned = fit.predict(PAIRS), links.T[*PAIRS.T] > 0
    for chosen in is_returned, ~is_returned:
        assert found[chosen].mean() == pytest.approx(links[*PAIRS[chosen].T].mean(), abs=0.02)
    # Few pairs are scored one by one, and many as a block.
    np.testing.assert_allclose(fit.predict(PAIRS[:200]), found[:200], atol=1e-5)
    np.testing.assert_allclose(np.exp(fit.log_predictive(PAIRS[:9], [1] * 9)), found[:9], atol=1e-5)
    for top in fit.top_links(5), fit.top_links(5, [7], side="column"):
        np.testing.assert_allclose(top["probability"], fit.predict(top), atol=1e-5)
    assert "the other direction" not in fit.explain(0, 1).terms.index
    source, target = PAIRS[is_returned][-1]
    assert fit.explain(source, target).terms["contribution"]["the other direction"] > 0.2


def test_simulated_networks_are_as_mutual(fit):
    assert fit.posterior_predictive(30).checks()["p_value"]["reciprocity"] == pytest.approx(
        0.5, 0.9
    )


@pytest.mark.parametrize(
    "make", [np.transpose, lambda x: 3 - x, lambda x: x.T * (1 + abs(COVARIATE)), lambda x: x @ x]
)
def test_a_covariate_made_from_the_links_is_refused(links, make):
    with pytest.raises(ValueError, match=r"made from the outcome.*reciprocity=True"):
        rp.Network(links, missing=[(0, 1)], covariates={"echo": make(links)})


def test_it_needs_direction_and_the_logistic_link(links):
    with pytest.raises(ValueError, match="needs a directed network"):
        rp.ROCS(reciprocity=True).fit(rp.Network(links, directed=False))
    with pytest.raises(ValueError, match="link='logistic'"):
        rp.ROCS("poisson", reciprocity=True).fit(links)
