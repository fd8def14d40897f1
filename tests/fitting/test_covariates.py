import arviz as az
import jax
import numpy as np
import pandas as pd
import pytest
from numpyro.infer.util import log_density
from scipy.special import expit

import rocs_ppl as rp
from rocs_ppl.blockmodel.model import to_sites

SIZE = 50


@pytest.fixture(scope="module")
def data():
    """A directed network, so that a transposed covariate would show."""
    rng = np.random.default_rng(0)
    U = 1.0 * (rng.random((SIZE, 2)) < 0.4)
    metres, senior = rng.uniform(0, 2000, (SIZE, SIZE)), rng.random((SIZE, SIZE)) < 0.3
    logits = -1 - 0.0015 * metres + 1.5 * senior + 3 * U @ U.T
    return rng.logistic(size=logits.shape) < logits, {"distance/m": metres, "senior": senior}


@pytest.fixture(scope="module")
def fit(data):
    network = rp.Network(data[0], covariates=data[1])
    model = rp.ROCS(max_clusters=6, relevance=False)
    return model.fit(network, 2, 150, 25, 4, progress=False)


def by_hand(fit):
    """The log-odds of every pair, by draw."""
    found = []
    for draw in fit.samples.spread(50):
        x = draw.unpacked()
        U, beta = x.sides[0].memberships, [x.hyper[f"covariate_{i}_coefficient"] for i in (0, 1)]
        rest = x.intercept + x.effects[0][:, None] + x.effects[1] + U @ x.weights @ U.T
        found.append(rest + np.tensordot(beta, fit.network.covariates.values, 1))
    return np.array(found)


def test_planted_coefficients_come_back_in_their_own_units(fit):
    table = fit.coefficients()
    assert np.all(abs(table["mean"] - [-0.0015, 1.5]) < 3 * table["sd"])
    assert np.all(table["sd"] < [0.0003, 0.3])
    assert fit.diagnostics()["mean"]["coefficient of senior"] == pytest.approx(
        table["mean"].iloc[1]
    )


def test_marginal_effects_are_changes_in_probability(fit, data):
    table, logits, pairs = fit.coefficients(), by_hand(fit), ~np.eye(SIZE, dtype=bool)
    slopes = (
        fit.samples.coefficients().reshape(2, -1, 1, 1)
        / fit.network.covariates.scales[:, None, None, None]
    )
    step = expit(logits + slopes[0]) - expit(logits)  # of one metre
    without = logits - slopes[1] * data[1]["senior"]
    switch = expit(without + slopes[1]) - expit(without)
    expected = step[:, pairs].mean(), switch[:, pairs].mean()
    np.testing.assert_allclose(table["marginal_effect"], expected, rtol=0.002)
    assert table["r_hat"].iloc[1] == pytest.approx(
        fit.diagnostics()["r_hat"]["coefficient of senior"]
    )


def test_an_explanation_is_in_the_covariates_own_units(fit, data):
    means = fit.coefficients()["mean"]
    for is_senior in True, False:
        pair = np.argwhere(np.triu(data[1]["senior"] == is_senior, 1))[0]
        terms = fit.explain(*pair).terms["contribution"]
        expected = means["distance/m"] * data[1]["distance/m"][*pair]
        assert terms["covariate distance/m"] == pytest.approx(expected, rel=1e-4)
        assert terms.get("covariate senior", 0) == pytest.approx(is_senior * means["senior"])


def test_k_fold_prefers_the_true_covariates_in_arvizs_comparison(fit, data):
    rng, model = np.random.default_rng(1), rp.ROCS(max_clusters=6, relevance=False)
    shuffled = {name: rng.permutation(values) for name, values in data[1].items()}
    networks = {"shuffled": fit.network.with_covariates(shuffled), "true": fit.network}
    short = {"num_chains": 2, "num_warmup": 100, "num_samples": 25, "thinning": 2}
    found = {k: rp.kfold(model, x, 3, progress=False, **short) for k, x in networks.items()}
    table = az.compare(found)
    assert table.index.tolist() == ["true", "shuffled"]
    assert abs(table["elpd_diff"].iloc[1]) > 5 * table["dse"].iloc[1] > 0
    # Held out, so it is below the likelihood of the fit that saw every pair.
    assert table.filter(regex="^elpd(_loo)?$").iloc[0, 0] < fit.samples.log_lik.mean() - 20
    assert found["true"].n_data_points == SIZE * (SIZE - 1)
    assert "elpd" in repr(found["true"])


def test_every_result_counts_the_covariates(fit):
    logits = by_hand(fit)
    means, pairs = expit(logits).mean(0), np.argwhere(~np.eye(SIZE, dtype=bool))
    np.testing.assert_allclose(fit.predict(pairs), means[*pairs.T], atol=1e-5)
    for top in fit.top_links(5), fit.top_links(3, [7], side="column"):
        np.testing.assert_allclose(top.probability, means[top.source, top.target], atol=1e-5)
    terms = fit.explain(3, 9).terms["contribution"]
    assert terms.sum() == pytest.approx(logits[:, 3, 9].mean(), abs=1e-4)
    assert "covariate distance/m" in terms
    far = fit.network.covariates.values[0] > 0
    replicas = [each.adjacency() == 1 for each in fit.posterior_predictive(10).networks]
    assert np.mean(replicas, 0)[far].mean() == pytest.approx(means[far].mean(), abs=0.02)


def test_the_numpyro_model_has_the_samplers_likelihood(fit):
    model, draw = rp.ROCS(max_clusters=6, relevance=False), fit.samples.draw(0, 0)
    design = model.design("directed", "logistic", [False], num_covariates=2)
    bound = model.numpyro_model(fit.network)

    def links_term(sites):
        site = log_density(bound, (), {}, sites)[1]["links"]
        return site["fn"].log_prob(site["value"])

    found = jax.jit(links_term)(to_sites(design, draw.unpacked()))
    assert found == pytest.approx(draw.log_lik, rel=1e-4)


def test_a_new_node_needs_its_covariates(fit):
    near, far = ({"distance/m": np.full(SIZE, x), "senior": np.zeros(SIZE)} for x in (0, 2000))
    assert np.all(fit.predict_new(covariates=near) > fit.predict_new(covariates=far))
    with pytest.raises(ValueError, match="distance/m"):
        fit.predict_new()


def test_covariates_are_saved_and_tell_checkpoints_apart(fit, data, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = rp.load(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.coefficients(), fit.coefficients())
    assert loaded.predict([(3, 9)]) == fit.predict([(3, 9)])
    other = fit.network.with_covariates({name: x.T for name, x in data[1].items()})
    with pytest.raises(ValueError, match="network is different"):
        rp.ROCS(max_clusters=6, relevance=False).fit(
            other, 2, 150, 25, 4, checkpoint=tmp_path / "fit.nc"
        )
    assert fit.network.hide([(0, 1)]).covariates is fit.network.covariates


def test_a_labelled_covariate_may_come_in_any_order():
    network = rp.Network.from_edges([("a", "x"), ("b", "y"), ("b", "z")], bipartite=True)
    table = pd.DataFrame([[1, 2, 3], [4, 5, 9]], ["a", "b"], ["x", "y", "z"])
    found = network.with_covariates({"c": table.iloc[::-1, ::-1]}).covariates
    np.testing.assert_allclose(found.values[0] * found.scales + found.means, table, atol=1e-5)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (np.eye(3), "map names to matrices"),
        ({"c": np.ones((3, 2))}, "is 3 by 2"),
        ({"c": np.eye(3)}, "same for every pair"),
        ({"c": np.tri(3)}, r"symmetric.*\(0, 1\)"),
        ({"c": np.full((3, 3), np.nan)}, "no gaps"),
    ],
)
def test_bad_covariates_are_refused(covariates, message):
    with pytest.raises(ValueError, match=message):
        rp.Network(np.ones((3, 3)), covariates=covariates)


def test_the_poisson_link_refuses_covariates(data):
    with pytest.raises(ValueError, match="covariates need link='logistic'"):
        rp.ROCS(link="poisson").fit(rp.Network(data[0], covariates=data[1]))
