"""A fit of counts, from the distribution of one pair to the command line."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import rocs_ppl as rp
from rocs_ppl.blockmodel.families.counts import Bursts
from rocs_ppl.cli import main

SIZE, DISPERSION = 40, 2.0
GROUPS = np.arange(SIZE) // 20
RATES = np.where(GROUPS[:, None] == GROUPS, 8.0, 2.0)
PAIRS = np.argwhere(np.triu(RATES, 1))
MODEL, SCHEDULE = rp.ROCS(max_clusters=8), (2, 200, 30, 3)


def scipy_counts(rates):
    return stats.nbinom(rates / DISPERSION, np.exp(-DISPERSION))


@pytest.fixture(scope="module")
def counts():
    """Nearly every pair is linked, so the groups show mostly in the counts."""
    upper = np.triu(scipy_counts(RATES).rvs(random_state=0), 1)
    return upper + upper.T


@pytest.fixture(scope="module")
def fit(counts):
    return MODEL.fit(rp.Network(counts, outcome="count"), *SCHEDULE, progress=False)


@pytest.mark.parametrize("rate", [1e-4, 0.7, 300.0, None], ids=str)
def test_a_pairs_distribution_is_scipys(rate):
    values, found = np.arange(2000), Bursts(rate or 1.0, DISPERSION, rate is None, 0.2)
    burst = stats.logser(-np.expm1(-DISPERSION))
    expected = (
        scipy_counts(rate).pmf(values) if rate else 0.2 * burst.pmf(values) + 0.8 * (values == 0)
    )
    np.testing.assert_allclose(np.exp(found.log_prob(values)), expected, rtol=1e-3, atol=1e-12)
    np.testing.assert_allclose(found.exceeds(values), 1 - expected.cumsum(), atol=1e-7)
    assert found.mean == pytest.approx(expected @ values, rel=1e-5)


def test_the_groups_and_the_dispersion_come_back(fit):
    assert sorted(map(sorted, fit.clusters())) == [list(range(20)), list(range(20, 40))]
    assert fit.scalars()["dispersion"].mean() == pytest.approx(DISPERSION, abs=0.2)
    assert "Do not rely" not in str(fit)
    assert not fit.record.stuck_chains


def test_predictions_match_fresh_counts(fit):
    truth = scipy_counts(RATES[*PAIRS.T])
    fresh, found = truth.rvs(random_state=1), fit.predict_value(PAIRS, interval=0.8)
    assert np.median(abs(found["mean"] / truth.mean() - 1)) < 0.1
    ends = np.transpose(truth.interval(0.8))
    assert np.all(abs(found[["lower", "upper"]] - ends).median() <= [1, 2])
    assert fit.log_predictive(PAIRS, fresh).mean() == pytest.approx(
        truth.logpmf(fresh).mean(), abs=0.03
    )


def test_the_probabilities_of_one_pairs_counts_add_up(fit):
    values = np.arange(400)
    chances = np.exp(fit.log_predictive([(0, 39)] * len(values), values))
    mean, lower, upper = fit.predict_value([(0, 39)], interval=0.5).iloc[0]
    assert chances.sum() == pytest.approx(1, abs=1e-4)
    assert 1 - chances[0] == pytest.approx(fit.predict([(0, 39)])[0], abs=1e-5)
    assert chances @ values == pytest.approx(mean, rel=1e-4)
    assert [lower, upper] == np.searchsorted(chances.cumsum(), [0.25, 0.75]).tolist()


def test_checks_and_pointwise_likelihoods_look_at_the_counts(fit):
    checks = fit.posterior_predictive(40).checks()
    assert checks["p_value"][["count_total", "share_of_ones"]].between(0.02, 0.98).all()
    pointwise = fit.idata_with_log_likelihood().log_likelihood["link"]
    np.testing.assert_allclose(pointwise.sum("observed_pair"), fit.samples.log_lik, rtol=1e-4)
    assert special.logsumexp(pointwise[..., 0]) - np.log(60) == pytest.approx(
        fit.log_predictive([(0, 1)], fit.network.values[:1])[0], abs=1e-4
    )


def test_the_command_gives_the_same_fit_and_saves_its_counts(fit, counts, tmp_path, capsys):
    np.save(tmp_path / "counts.npy", counts)
    options = zip(("num-chains", "num-warmup", "num-samples", "thinning"), SCHEDULE, strict=True)
    arguments = [f"--{name}={value}" for name, value in [*options, ("max-clusters", 8)]]
    command = ["fit", str(tmp_path / "counts.npy"), "--outcome=count", f"--out={tmp_path}"]
    assert main([*command, *arguments]) == 0
    loaded = rp.load(tmp_path / "fit.nc")
    np.testing.assert_array_equal(loaded.network.values, fit.network.values)
    pd.testing.assert_frame_equal(
        *(x.predict_value(PAIRS[:9], interval=0.9) for x in (loaded, fit))
    )
    assert "unused" not in capsys.readouterr().out


def test_mistakes_are_named(fit):
    with pytest.raises(ValueError, match="is for outcome='binary'"):
        rp.ROCS(link="logistic").fit(fit.network)
    with pytest.raises(ValueError, match="whole numbers"):
        fit.log_predictive([(0, 1)], [1.5])
    with pytest.raises(ValueError, match="as many values"):
        fit.log_predictive([(0, 1)], [1, 2])


def test_a_binary_fit_has_values_of_0_and_1(synthetic_fit):
    pairs = [(0, 1), (3, 40)]
    chances = synthetic_fit.predict(pairs)
    np.testing.assert_allclose(synthetic_fit.predict_value(pairs), chances, rtol=1e-5)
    found = np.exp(synthetic_fit.log_predictive(pairs, [1, 0]))
    np.testing.assert_allclose(found, [chances[0], 1 - chances[1]], rtol=1e-5)
    with pytest.raises(ValueError, match="0 or 1"):
        synthetic_fit.log_predictive(pairs, [2, 0])
