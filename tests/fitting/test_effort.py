"""Adding chains and sweeps until the answers are stable, and running chains elsewhere."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import pairwise
from types import SimpleNamespace

import networkx as nx
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.fitting import checkpoint, driver, effort
from rocs_ppl.fitting.effort import Stage
from rocs_ppl.fitting.plans import dense
from rocs_ppl.fitting.plans.plan import Schedule
from rocs_ppl.gibbs import runner
from rocs_ppl.posterior.record import Record
from tests.fitting.test_fitting import SHORT, assert_same_draws

PLANNED = Schedule(4, 100, 25, 4)


@pytest.mark.parametrize(
    ("r_hat", "is_stable", "budget", "adds_chains", "following"),
    [
        (1.0, False, 9000, True, None),
        (1.1, True, 9000, True, Stage(4, 3)),
        (1.1, False, 1200, True, Stage(4, 2)),
        (2.0, True, 9000, True, None),
        (2.0, False, 9000, True, Stage(8, 1)),
        (2.0, False, 1300, True, Stage(6, 1)),
        (2.0, False, 9000, False, Stage(4, 3)),
        (2.0, False, 900, True, None),
    ],
)
def test_what_a_run_does_next(r_hat, is_stable, budget, adds_chains, following):
    record = Record(
        "", [], None, 0, PLANNED._asdict(), 0, 0, 0, budget=budget, adds_chains=adds_chains
    )
    fit = SimpleNamespace(
        converged=r_hat < 1.05,
        diagnostics=lambda: pd.DataFrame({"r_hat": [r_hat]}),
        is_stable=is_stable,
    )
    assert effort.towards_stability(Stage(4, 1), record, lambda: fit) == following


def go_through(monkeypatch, *later):
    """A short plan, which is followed by these stages."""
    stages = dict(pairwise([Stage(2, 1), *later]))
    monkeypatch.setattr(dense, "_schedule", lambda *_: Schedule(2, 12, 6, 2))
    monkeypatch.setattr(
        effort, "towards_stability", lambda stage, record, _: record.budget and stages.get(stage)
    )


@pytest.fixture
def two_more_stages(monkeypatch):
    go_through(monkeypatch, Stage(8, 1), Stage(8, 2))


def test_added_chains_and_sweeps_are_those_of_a_fixed_schedule(synthetic, two_more_stages):
    fit = rp.ROCS().fit(synthetic.network, progress=False)
    assert "8 chains of 12 draws" in str(fit)
    assert_same_draws(fit, rp.ROCS().fit(synthetic.network, 8, 12, 12, 2, progress=False))


def test_lengthened_chains_leave_their_first_draws_to_warm_up(synthetic, monkeypatch, tmp_path):
    def rounds(run, *rest):
        for _ in runner.rounds(run, *rest):
            if run.num_warmup > 12:
                raise KeyboardInterrupt
            yield

    go_through(monkeypatch, Stage(2, 3), Stage(2, 6))
    fit = rp.ROCS().fit(synthetic.network, progress=False)
    fixed = rp.ROCS().fit(synthetic.network, 2, 12, 36, 2, progress=False)
    assert "30 draws, 2 sweeps apart, after 24 of warm-up" in str(fit)
    assert (fit.samples.log_lik == fixed.samples.log_lik[:, 6:]).all()

    options = {"checkpoint": tmp_path / "c.nc", "progress": False}
    with monkeypatch.context() as patch:
        patch.setattr(driver, "rounds", rounds)
        assert rp.ROCS().fit(synthetic.network, **options).interrupted
    assert_same_draws(rp.ROCS().fit(synthetic.network, **options), fit)


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_a_run_stopped_while_it_adds_chains_resumes(
    synthetic, two_more_stages, monkeypatch, tmp_path, error
):
    def rounds(run, *rest):
        for _ in runner.rounds(run, *rest):
            if run.first_chain == 6:
                raise error
            yield

    options = {"checkpoint": tmp_path / "c.nc", "progress": False}
    monkeypatch.setattr(checkpoint, "_LEAST_SECONDS_APART", 0.0)
    monkeypatch.setattr(checkpoint, "_MOST_SHARE_OF_TIME", float("inf"))
    with monkeypatch.context() as patch, suppress(SystemExit):
        patch.setattr(driver, "rounds", rounds)
        assert rp.ROCS().fit(synthetic.network, **options).interrupted
    assert rp.load(tmp_path / "c.nc").samples.shape == (6, 6)
    whole = rp.ROCS().fit(synthetic.network, progress=False)
    assert_same_draws(rp.ROCS().fit(synthetic.network, **options), whole)


def test_a_dask_cluster_and_a_pool_of_processes_give_the_same_draws(synthetic):
    distributed = pytest.importorskip("distributed")
    here = rp.ROCS().fit(synthetic.network, **SHORT)
    local = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.Client(**local) as client:
        there = rp.ROCS().fit(synthetic.network, executor=client.get_executor(), **SHORT)
    assert_same_draws(there, here)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert_same_draws(rp.ROCS().fit(synthetic.network, executor=pool, **SHORT), here)


def test_what_is_no_executor_is_refused():
    with pytest.raises(TypeError, match="get_executor"):
        rp.ROCS().fit(nx.path_graph(4), executor="dask")
