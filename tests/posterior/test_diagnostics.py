import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from scipy.signal import lfilter

from rocs_ppl.data.network import Network
from rocs_ppl.posterior.diagnostics import diagnose
from rocs_ppl.posterior.quantities import watched_pairs
from rocs_ppl.posterior.summary import Agreement
from tests.posterior.handmade import KINDS, blocks, fit_of, random_fit, random_network, shuffled

pytestmark = pytest.mark.filterwarnings("ignore:::arviz")

LEFT, RIGHT = range(6), range(6, 12)


def fit_with(groups_by_chain, num_draws=100, **record):
    """Independent draws, in a fresh column order each."""
    rng = np.random.default_rng(0)
    chains = [
        [shuffled(rng, blocks(groups, 12, intercept=rng.normal(-3))) for _ in range(num_draws)]
        for groups in groups_by_chain
    ]
    return fit_of(random_network(rng, "undirected"), chains, **record)


def words(fit):
    return " ".join(str(fit).split())


@pytest.mark.parametrize("shape", [(4, 100), (2, 21), (3, 4), (2, 7)])
def test_r_hat_and_ess_are_those_of_arviz(shape):
    import arviz as az

    noise = np.random.default_rng(0).normal(size=shape)
    quantities = {f"ar {a}": lfilter([1], [1, -a], noise) for a in (-0.7, 0, 0.5, 0.99)}
    chain = np.arange(shape[0])[:, None]
    quantities |= {"ties": noise.round(), "shifted": noise + chain, "wider": noise * 3.0**chain}
    for name, row in diagnose(quantities).iterrows():
        assert row.r_hat == pytest.approx(float(az.rhat(quantities[name]))), name
        assert row.ess_bulk == pytest.approx(float(az.ess(quantities[name]))), name


def test_arviz_summarises_and_plots_a_fit_with_a_constant_quantity():
    import arviz as az

    mpl.use("agg")
    import matplotlib.pyplot as plt

    fit = fit_with([[LEFT, RIGHT]] * 2, 30)
    assert np.ptp(fit.idata.posterior["num_clusters"].to_numpy()) == 0
    ours, theirs = fit.diagnostics(), az.summary(fit.idata, round_to="none")
    np.testing.assert_allclose(ours, theirs.loc[ours.index, ours.columns].astype(float))
    for plot in (az.plot_trace, az.plot_rank):
        plot(fit.idata, var_names=["num_clusters", "train_log_lik"])
    plt.close("all")


def test_chains_that_differ_only_in_column_order_agree():
    fit = fit_with([[LEFT, RIGHT], [RIGHT, LEFT]] * 2)
    assert fit.converged
    assert "The chains agree" in words(fit)
    assert "Found 2 clusters of 6 and 6 nodes" in words(fit)
    assert "logistic link" in words(fit)
    assert "truncated" not in words(fit)


def test_chains_with_other_link_probabilities_disagree():
    fit = fit_with([[LEFT, RIGHT]] * 3 + [[range(0, 12, 2), range(1, 12, 2)]])
    assert not fit.converged
    assert fit.summary().agreement.worst.startswith("link_probability")
    for phrase in (
        "chains disagree",
        "Monte Carlo error",
        "Tentative: clusters 0 and 1",
        "num_chains=16",
    ):
        assert phrase in words(fit)


@pytest.mark.parametrize(
    ("chains", "draws", "phrase"), [(1, 100, "One chain cannot"), (4, 10, "Fewer than 20 draws")]
)
def test_too_little_shows_no_convergence(chains, draws, phrase):
    fit = fit_with([[LEFT, RIGHT]] * chains, draws)
    assert not fit.converged
    assert phrase in words(fit)
    assert "The chains agree" not in words(fit)


@pytest.mark.parametrize(
    ("draws", "verdict"),
    [
        (np.ones((4, 50)), "imprecise"),
        (np.arange(4)[:, None] * np.ones(50), "disagree"),
        (np.full((4, 50), np.nan), "imprecise"),
    ],
)
def test_frozen_or_broken_chains_never_agree(draws, verdict):
    assert Agreement.of(diagnose({"x": draws}), draws.shape).verdict == verdict


def test_reaching_max_clusters_is_reported():
    assert "max_clusters=2 was reached in 100%" in words(
        fit_with([[LEFT, RIGHT]], 10, max_clusters=2)
    )
    assert "truncated" not in words(fit_with([[LEFT, RIGHT]], 10, max_clusters=3))


@pytest.mark.parametrize("kind", KINDS)
def test_watched_pairs_are_distinct_and_half_of_them_links(kind):
    network = random_fit(kind)[0].network
    pairs = set(zip(*watched_pairs(network), strict=True))
    assert len(pairs) == 20
    assert len(pairs & set(map(tuple, network.links))) == 10


@pytest.mark.parametrize("matrix", [np.zeros((2, 2)), np.ones((3, 3))])
def test_empty_and_complete_networks_have_a_summary(matrix):
    fit = fit_of(Network(matrix), [[blocks([], len(matrix))] * 4] * 2)
    assert "No cluster" in words(fit)
    assert fit.clusters() == []
    assert fit.memberships().shape == (len(matrix), 0)
    assert len(fit.top_links(5)) == (len(matrix) == 2)


def test_pair_labels_stay_distinct_when_names_print_alike():
    network = Network.from_edges([(1, (2, 3)), ("1", (2, 3))], directed=True)
    pairs = random_fit("directed", network=network)[0].idata.posterior["pair"].to_numpy()
    assert len(set(pairs)) == len(pairs)
    assert sum(pair.startswith("1, (2, 3)") for pair in pairs) == 2


def test_results_need_no_slow_imports(tmp_path):
    script = (
        "import sys, rocs_ppl as rp; fit = rp.load(sys.argv[1]); str(fit); fit.top_links(); "
        "fit.save(sys.argv[1]); print({'arviz', 'xarray', 'scipy.stats'} & set(sys.modules))"
    )
    random_fit("undirected")[0].save(tmp_path / "fit.nc")
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "fit.nc"]).split() == [
        b"set()"
    ]
