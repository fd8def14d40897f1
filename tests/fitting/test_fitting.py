import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import jax
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl import xla
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.fitting import checkpoint, deadline, driver, effort
from rocs_ppl.gibbs import chain, leg, runner
from tests.fitting import toy_chain

SHORT = {"num_chains": 2, "num_warmup": 12, "num_samples": 6, "thinning": 2, "progress": False}


def assert_same_draws(first, second):
    jax.tree.map(np.testing.assert_array_equal, first.samples[1:], second.samples[1:])


@pytest.fixture
def network(synthetic):
    return synthetic.network


@pytest.fixture
def toy(monkeypatch):
    """Replace the sweep with a trivial one, for tests of what surrounds it."""
    monkeypatch.setattr(chain, "advance", toy_chain.advance)


def after_rounds(monkeypatch, action):
    """Call ``action(run)`` after every round."""

    def rounds(run, *rest):
        for _ in runner.rounds(run, *rest):
            yield
            action(run)

    monkeypatch.setattr(driver, "rounds", rounds)


def stop_at(monkeypatch, sweeps, error):
    def action(run):
        if run.sweeps >= sweeps:
            raise error

    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.0)
    after_rounds(monkeypatch, action)


@pytest.fixture
def slow_clock(monkeypatch):
    """Time by which every sweep takes a second."""
    clock = SimpleNamespace(now=0.0)

    def rounds(run, *rest):
        for _ in runner.rounds(run, *rest):
            clock.now += 1
            run.sweep_seconds = 1.0
            yield

    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.0)
    monkeypatch.setattr(driver, "rounds", rounds)
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_the_planted_structure_is_found(synthetic, synthetic_fit):
    assert sorted(map(sorted, synthetic_fit.clusters())) == sorted(map(sorted, synthetic.clusters))
    assert ((synthetic_fit.relevance() > 0.5) == synthetic.relevant).all()
    assert synthetic_fit.samples.shape == (4, 50)
    assert not synthetic_fit.interrupted


def test_the_samplers_log_likelihood_is_that_of_the_predictions(synthetic_fit):
    pointwise = synthetic_fit.idata_with_log_likelihood().log_likelihood["link"].to_numpy()
    np.testing.assert_allclose(pointwise.sum(-1), synthetic_fit.samples.log_lik, rtol=1e-4)


def test_the_seed_alone_decides_the_draws(network, monkeypatch):
    first = rp.ROCS().fit(network, **SHORT)
    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.0)
    assert_same_draws(first, rp.ROCS().fit(network, **SHORT))
    other = rp.ROCS().fit(network, seed=1, **SHORT)
    assert not np.any(other.samples.log_lik == first.samples.log_lik)
    assert not np.any(first.samples.log_lik[0] == first.samples.log_lik[1])


def test_hidden_values_leave_the_draws_identical(network):
    pairs, fits = [(0, 1), (3, 40), (12, 13)], []
    for value in (0, 1):
        matrix = network.sparse_adjacency().toarray()
        for i, j in pairs:
            matrix[i, j] = matrix[j, i] = value
        fits.append(rp.ROCS().fit(rp.Network(matrix, missing=pairs), **SHORT))
    assert_same_draws(*fits)


def test_a_loaded_fit_extends_as_if_unbroken(network, tmp_path):
    rp.ROCS().fit(network, **SHORT).save(tmp_path / "fit.nc")
    loaded = rp.load(tmp_path / "fit.nc")
    doubled = rp.ROCS().extend(loaded, progress=False)
    assert_same_draws(doubled, rp.ROCS().fit(network, **SHORT | {"num_samples": 12}))
    assert rp.ROCS().extend(loaded, 1, progress=False).samples.shape == (2, 7)
    assert loaded.samples.shape == (2, 6)
    with pytest.raises(ValueError, match=r"made by ROCS\(\).*alpha=2"):
        rp.ROCS(alpha=2).extend(loaded)


@pytest.mark.parametrize(("sweeps", "kept"), [(5, 0), (17, 2)])
def test_an_interrupted_fit_keeps_its_draws_and_goes_on(network, monkeypatch, sweeps, kept):
    whole = rp.ROCS().fit(network, **SHORT)
    with monkeypatch.context() as patch:
        stop_at(patch, sweeps, KeyboardInterrupt)
        fit = rp.ROCS().fit(network, **SHORT)
    assert fit.interrupted
    assert not fit.converged
    assert fit.samples.shape == (2, max(kept, 1))
    assert ("not posterior draws" in str(fit)) == (kept == 0)
    np.testing.assert_array_equal(fit.samples.log_lik[:, :kept], whole.samples.log_lik[:, :kept])
    finished = rp.ROCS().extend(fit, progress=False)
    assert not finished.interrupted
    assert_same_draws(finished, whole)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_a_running_sweep(network, toy, monkeypatch):
    release, returned = threading.Event(), []

    def stuck(place, keys, states, course):
        if keys[0][0] == np.random.SeedSequence([0, 0]).generate_state(1)[0]:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        returned.append(release.wait(20))

    monkeypatch.setattr(leg, "run", stuck)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        fit = rp.ROCS().fit(network, **SHORT)
        assert not returned
    finally:
        release.set()
        signal.signal(signal.SIGINT, previous)
    assert fit.interrupted
    assert "stopped after 0 sweeps" in str(fit)


@pytest.mark.parametrize("sweeps", [5, 17])
def test_a_killed_fit_resumes_from_its_checkpoint(network, monkeypatch, tmp_path, sweeps):
    path = tmp_path / "checkpoint.nc"
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "_LEAST_SECONDS_APART", 0.0)
        patch.setattr(checkpoint, "_MOST_SHARE_OF_TIME", np.inf)
        patch.setattr(runner, "ROUND_SECONDS", 0.0)
        stop_at(patch, sweeps, SystemExit)
        with pytest.raises(SystemExit):
            rp.ROCS().fit(network, checkpoint=path, **SHORT)
    assert rp.load(path).record.sweeps == sweeps
    assert "checkpoint" in str(rp.load(path))
    whole, seen = rp.ROCS().fit(network, **SHORT), []
    after_rounds(monkeypatch, lambda run: seen.append(run.sweeps))
    assert_same_draws(rp.ROCS().fit(network, checkpoint=path, **SHORT), whole)
    assert seen[0] == sweeps + 1
    assert_same_draws(rp.load(path), whole)


def test_another_fits_checkpoint_is_refused_and_kept(network, toy, tmp_path):
    path = tmp_path / "checkpoint.nc"
    rp.ROCS().fit(network, checkpoint=path, **SHORT)
    before = path.read_bytes()
    for model, data, change, cause in [
        (rp.ROCS(alpha=2), network, {}, "alpha is Gamma.*, not 2.0"),
        (rp.ROCS(), network.hide([(0, 49)]), {}, "network is different"),
        (rp.ROCS(), network, {"seed": 1}, "seed is 0, not 1"),
        (rp.ROCS(), network, {"num_warmup": 13}, "num_warmup is 12, not 13"),
        (rp.ROCS(), network, {"num_chains": 3}, "num_chains"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(data, checkpoint=path, **SHORT | change)
    assert path.read_bytes() == before
    path.write_text("precious")
    with pytest.raises(ValueError, match="not a saved"):
        rp.ROCS().fit(network, checkpoint=path, **SHORT)
    assert path.read_text() == "precious"
    with pytest.raises(FileNotFoundError, match="folder"):
        rp.ROCS().fit(network, checkpoint=tmp_path / "absent" / "c.nc", **SHORT)


def test_a_budget_shorter_than_the_warm_up_still_gives_draws(network, toy, slow_clock):
    schedule = SHORT | {"num_warmup": 1000, "num_samples": 20, "thinning": 5}
    fit = rp.ROCS().fit(network, max_seconds=80, **schedule)
    assert 75 <= slow_clock.now <= 82
    assert 35 <= fit.record.num_warmup <= 45
    assert 10 <= fit.record.num_samples == fit.samples.shape[1] <= 20
    assert "max_seconds" in str(fit)
    assert "Taking part" in str(fit)


def test_a_budget_too_short_to_use_says_so_and_reports_no_clusters(network, toy, slow_clock):
    with pytest.warns(rp.ConvergenceWarning, match="too short for a usable fit"):
        fit = rp.ROCS().fit(network, max_seconds=6, **SHORT | {"num_warmup": 1000})
    assert "too short" in str(fit)
    assert "Taking part" not in str(fit)


def test_an_ample_budget_changes_nothing(network, toy, slow_clock):
    fit = rp.ROCS().fit(network, max_seconds=30, **SHORT)
    assert fit.record.ending == "finished"
    assert_same_draws(fit, rp.ROCS().fit(network, **SHORT))


def test_budgets_with_a_checkpoint_add_up_to_the_unbroken_run(network, toy, slow_clock, tmp_path):
    options = SHORT | {"max_seconds": 8, "checkpoint": tmp_path / "checkpoint.nc"}
    fits = [rp.ROCS().fit(network, **options) for _ in range(3)]
    assert [fit.record.ending for fit in fits] == ["out of time", "out of time", "finished"]
    assert_same_draws(fits[-1], rp.ROCS().fit(network, **SHORT))


def test_sampling_goes_on_until_the_target(network, monkeypatch):
    monkeypatch.setattr(chain, "advance", toy_chain.advance_and_forget)
    fit = rp.ROCS().fit(network, target_rhat=1.1, **SHORT)
    assert fit.record.ending == "finished"
    assert fit.samples.shape[1] >= 20
    assert fit.diagnostics()["r_hat"].max() <= 1.1


def test_a_target_out_of_reach_ends_with_a_warning_and_bounded_draws(network, toy, monkeypatch):
    monkeypatch.setattr(driver, "_MOST_DRAWS", 160)
    with pytest.warns(rp.ConvergenceWarning, match="target_rhat"):
        fit = rp.ROCS().fit(network, target_rhat=1.1, **SHORT)
    assert "was not reached" in " ".join(str(fit).split())
    assert fit.record.sweeps == 12 + effort.MOST_EFFORT * 12
    assert fit.samples.shape[1] <= 80
    thinned = {"num_samples": fit.samples.shape[1], "thinning": fit.record.thinning}
    assert_same_draws(fit, rp.ROCS().fit(network, **SHORT | thinned))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target_rhat": 1}, "above 1"),
        ({"max_seconds": float("nan")}, "above 0"),
        ({"max_seconds": "10"}, "number"),
        ({"target_rhat": 1.1, "num_chains": 1}, "two chains"),
    ],
)
def test_bad_limits_are_refused(network, options, cause):
    with pytest.raises(ValueError, match=cause):
        rp.ROCS().fit(network, **options)


def test_a_chain_that_runs_out_of_slots_gets_more(network, toy):
    fit = rp.ROCS().fit(network, **SHORT | {"num_warmup": toy_chain.FULL_AT - 5})
    assert fit.samples.capacity > rp.ROCS().fit(network, **SHORT).samples.capacity
    assert fit.samples.shape == (2, 6)


def test_networks_of_about_the_same_size_share_compiled_code(network):
    rp.ROCS().fit(network, **SHORT)
    compiled = xla._start.cache_info().misses
    fit = rp.ROCS().fit(network.adjacency()[1:, 1:], **SHORT)
    assert xla._start.cache_info().misses == compiled
    assert len(fit.relevance()) == len(fit.states[0].params.effects[0]) == 49


def test_the_progress_bar_shows_only_when_asked_and_on_a_terminal(
    network, toy, capsys, monkeypatch
):
    rp.ROCS().fit(network, **SHORT | {"progress": True})
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    rp.ROCS().fit(network, **SHORT)
    assert capsys.readouterr() == ("", "")
    rp.ROCS().fit(network, **SHORT | {"progress": True})
    assert "/48" in capsys.readouterr().err


def test_chains_spread_over_devices_with_the_same_draws(network, toy):
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-m", "tests.fitting.toy_chain"]
    output = subprocess.check_output(command, env=os.environ | flags, cwd=Path(__file__).parents[2])
    log_lik = rp.ROCS().fit(network, **SHORT | {"num_chains": 3}).samples.log_lik
    assert output.decode().splitlines() == ["[0, 1, 0]", str(log_lik.tolist())]


def test_the_default_device_is_honoured():
    script = (
        "import jax, rocs_ppl as rp; from rocs_ppl.gibbs import chain; "
        "from tests.fitting import toy_chain; chain.advance = toy_chain.advance; "
        "from rocs_ppl.gibbs import leg; run = leg.run; seen = set(); "
        "leg.run = lambda *x: (y := run(*x), seen.add(y[0][0].sweeps.device.id))[0]\n"
        "with jax.default_device(jax.devices()[1]): "
        "rp.ROCS().fit(rp.datasets.synthetic().network, 3, 2, 2, 1, progress=False)\n"
        "print(seen)"
    )
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu"}
    options = {"env": os.environ | flags, "cwd": Path(__file__).parents[2]}
    assert subprocess.check_output([sys.executable, "-c", script], **options).strip() == b"{1}"


@pytest.mark.parametrize("broken", [np.nan, np.inf])
def test_a_state_that_is_not_finite_stops_the_fit(network, monkeypatch, broken):
    def runs_away(*arguments):
        state, *rest = toy_chain.advance(*arguments)
        scale = jax.numpy.where(state.sweeps > 13, broken, state.params.hyper["effect_scale"])
        return state._replace(params=state.params.with_hyper("effect_scale", scale)), *rest

    monkeypatch.setattr(chain, "advance", runs_away)
    with pytest.raises(FloatingPointError, match="14 sweeps a chain's effect_scale stopped"):
        rp.ROCS().fit(network, **SHORT)


def test_a_change_of_defaults_is_noticed_though_the_repr_is_the_same(
    network, toy, monkeypatch, tmp_path
):
    fit = rp.ROCS().fit(network, checkpoint=tmp_path / "c.nc", **SHORT)
    defaults = Family.sparse_priors
    monkeypatch.setattr(Family, "sparse_priors", lambda *x: defaults(*x) | {"concentration": 9.0})
    with pytest.raises(ValueError, match=r"concentration is 4.0, not 9.0"):
        rp.ROCS().extend(fit)
    with pytest.raises(ValueError, match=r"concentration is 4.0, not 9.0"):
        rp.ROCS().fit(network, checkpoint=tmp_path / "c.nc", **SHORT)
    assert rp.ROCS(concentration=4).extend(fit, progress=False).samples.shape == (2, 12)


def test_a_failed_checkpoint_does_not_end_the_sampling(network, toy, monkeypatch, tmp_path):
    def fill_the_disk(run):
        monkeypatch.setattr(rp.Fit, "save", mock.Mock(side_effect=OSError("No space left")))

    whole = rp.ROCS().fit(network, **SHORT)
    monkeypatch.setattr(checkpoint, "_LEAST_SECONDS_APART", 0.0)
    monkeypatch.setattr(checkpoint, "_MOST_SHARE_OF_TIME", np.inf)
    after_rounds(monkeypatch, fill_the_disk)
    with pytest.warns(UserWarning, match="Could not update the checkpoint.*No space"):
        fit = rp.ROCS().fit(network, checkpoint=tmp_path / "c.nc", **SHORT)
    assert_same_draws(fit, whole)


def test_every_moves_acceptance_reaches_arviz(synthetic_fit):
    stats = synthetic_fit.idata.sample_stats
    moves = ["flips", "swaps", "births", "relevance", "interactions", "hamiltonian", "centring"]
    assert {f"{move}_acceptance" for move in moves} < set(stats.data_vars)
    assert all(0 < stats[f"{move}_acceptance"].mean() < 1 for move in moves)
    assert (stats["relevance_proposals"] == 50).all()
    assert 0.55 < stats["hamiltonian_acceptance"].mean() < 0.9
