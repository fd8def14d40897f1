"""The files in models/, and the summaries of a run."""

import importlib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from numpyro import handlers
from numpyro.infer import MCMC, Predictive
from numpyro.infer.gibbs import latent_sample_sites
from scipy.special import expit

import rocs_ppl as rp
from models import counts, pair_covariates, several_relations, two_buffets
from rocs_ppl.custom.conditionals import Conditional

NAMES = sorted(path.stem for path in Path(pair_covariates.__file__).parent.glob("*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_every_model_is_scored_by_rows_and_columns(name):
    module = importlib.import_module(f"models.{name}")
    model = partial(module.model, *module.simulate(np.random.default_rng(0))[0])

    def inspect():
        trace = handlers.trace(handlers.seed(model, 0)).get_trace()
        values = {site: trace[site]["value"] for site in latent_sample_sites(trace)}
        assert rp.buffet_sites(trace)
        for site in rp.buffet_sites(trace):
            terms = Conditional(model, values, site).parts()[0]
            assert terms
            assert not any(term.expression.mixed_by for term in terms)

    jax.eval_shape(inspect)


@pytest.fixture(scope="module")
def run():
    arguments, clusters, planted = pair_covariates.simulate(np.random.default_rng(0))
    mcmc = MCMC(
        rp.buffet_nuts(pair_covariates.model), num_warmup=200, num_samples=100, progress_bar=False
    )
    mcmc.run(jax.random.key(0), *arguments)
    return mcmc, clusters, planted


def test_a_run_recovers_what_was_planted(run):
    mcmc, clusters, planted = run
    fit = rp.CustomFit(mcmc, [f"n{node}" for node in range(80)])
    assert rp.best_match_f1(fit.clusters(), [{f"n{n}" for n in nodes} for nodes in clusters]) > 0.95
    table = fit.diagnostics()
    assert list(table.index) == ["num_clusters", "train_log_lik", *planted]
    for name, value in planted.items():
        assert abs(table["mean"][name] - value) < 3 * table["sd"][name] < 0.6
    assert "One chain cannot show convergence" in repr(fit)
    assert not fit.converged
    assert list(fit.memberships().index) == list(fit.relevance().index)
    assert np.nanmean(fit.aligned("strengths", "U"), (0, 1))[:3] == pytest.approx(3.5, abs=0.7)
    assert set(fit.idata.posterior.data_vars) == set(table.index)


def test_a_run_predicts_masked_pairs_and_checks_itself(run):
    fit, (links, covariates) = rp.CustomFit(run[0]), run[0]._args
    U, strengths, intercept, beta = (
        fit.draws[k][0] for k in ("U", "strengths", "intercept", "beta")
    )
    pairs = np.array([(9, 3), (70, 1), (9, 3)])  # below the diagonal, which the model masks
    shared = U[:, pairs[:, 0]] * U[:, pairs[:, 1]] * strengths[:, None]
    chances = expit(intercept[:, None] + beta @ covariates[*pairs.T].T + shared.sum(2)).mean(0)
    np.testing.assert_allclose([fit.predict(pairs), fit.predict_value(pairs)], [chances] * 2, 1e-4)
    found = np.exp(fit.log_predictive(pairs, [1, 1, 0]))
    np.testing.assert_allclose(found, [*chances[:2], 1 - chances[0]], 1e-4)
    predictive = fit.posterior_predictive(40)
    assert repr(predictive.observed) == repr(rp.Network(np.triu(links, 1), directed=False))
    assert predictive.checks()["p_value"][["density", "triangles"]].between(0.05, 0.95).all()


def test_a_saved_run_opens_and_predicts_once_it_has_its_model(run, tmp_path):
    fit, (links, covariates) = rp.CustomFit(run[0], [f"n{n}" for n in range(80)]), run[0]._args
    fit.save(tmp_path / "run.nc")
    loaded, pairs = rp.load(tmp_path / "run.nc"), [("n1", "n2")]
    assert repr(loaded) == repr(fit)
    assert loaded.clusters() == fit.clusters()
    with pytest.raises(ValueError, match="with_model"):
        loaded.predict(pairs)
    with pytest.raises(ValueError, match="do not give the run's"):
        loaded.with_model(pair_covariates.model, 1 - links, covariates)
    whole = loaded.with_model(pair_covariates.model, links, covariates)
    assert whole.predict(pairs) == fit.predict(pairs)


def run_of(model, arguments, draws):
    """Stands in for a run that gave these draws, by chain and draw."""
    return SimpleNamespace(
        last_state=True,
        get_samples=lambda **_: draws,
        sampler=SimpleNamespace(model=model),
        _args=arguments,
        _kwargs={},
    )


def prior_run(module, *shape):
    arguments = module.simulate(np.random.default_rng(0))[0]
    draws = Predictive(module.model, num_samples=np.prod(shape))(jax.random.key(0), *arguments)
    trace = handlers.trace(handlers.seed(module.model, 0)).get_trace(*arguments)
    draws = {k: draws[k].reshape(*shape, *draws[k].shape[1:]) for k in latent_sample_sites(trace)}
    return run_of(module.model, arguments, draws)


def test_counts_real_values_and_layers_are_predicted():
    fit = rp.CustomFit(prior_run(counts, 1, 50))
    found = fit.predict_value([(0, 1)], interval=0.9).iloc[0]
    assert found["lower"] == 0 < found["mean"] < found["upper"]
    assert "count_total" in fit.posterior_predictive(2).checks().index
    fit = rp.CustomFit(prior_run(two_buffets, 1, 5))
    U, W, V = (fit.draws[name][0] for name in "UWV")
    assert fit.predict_value([(59, 39)]) == pytest.approx((U @ W @ V.mT)[:, 59, 39].mean())
    assert fit.posterior_predictive(2).checks()["observed"]["density"] == pytest.approx(0.5, 0.01)
    with pytest.raises(ValueError, match="is continuous"):
        fit.predict([(0, 0)])
    layered = prior_run(several_relations, 1, 5)
    with pytest.raises(ValueError, match=r"outcome=\(site, index\)"):
        rp.CustomFit(layered).predict([(0, 1)])
    second = rp.CustomFit(layered, outcome=("links", 1)).posterior_predictive(1).observed
    assert second.num_edges == layered._args[0][1].sum() - layered._args[0][1].trace()


def test_chains_that_differ_get_advice_and_no_more_clusters_than_slots():
    """Each chain lacks another third of 18 clusters, so that a majority has every one."""
    run, pairs = prior_run(counts, 3, 60), 1 * (np.arange(50)[:, None] // 2 == np.arange(18))
    chains = [np.delete(pairs, np.arange(6) + 6 * chain, axis=1) for chain in range(3)]
    run.get_samples()["U"] = np.repeat(np.array(chains)[:, None], 60, axis=1)
    run.get_samples()["background"] += np.arange(3.0)[:, None]
    fit = rp.CustomFit(run)
    assert len(fit.clusters()) == 12
    assert fit.stability()["clusters"] < 0.9
    assert "Next: fit with num_chains=12" in repr(fit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nodes": ["a", "b"]}, "needs 80 different nodes"),
        ({"memberships": "beta"}, "not a node-by-slot matrix"),
        ({"outcome": "beta"}, r"observed matrices \['links'\]"),
        ({"monitor": ["gamma"]}, r"no draws of \['gamma'\]"),
    ],
)
def test_bad_arguments_are_named(run, options, message):
    with pytest.raises(ValueError, match=message):
        rp.CustomFit(run[0], **options)
