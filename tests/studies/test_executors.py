import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import rocs_ppl as rp
from rocs_ppl.cli import main
from rocs_ppl.studies import FailedRunWarning

NMF = rp.baselines.KLNMF(rank=3, num_starts=1)


@dataclass(frozen=True)
class KillsItsWorkerOnce:
    marker: Path

    def fit(self, network, seed):
        with suppress(FileExistsError):
            self.marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return NMF.fit(network, seed)


class Broken:
    def fit(self, network):
        raise RuntimeError("no luck")


@pytest.fixture(scope="module")
def client():
    web = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", protocol="tcp", scheduler_kwargs=web
    )
    with cluster, Client(cluster) as client:
        yield client


def table(network, methods, **options):
    return rp.evaluate(network, methods, repeats=4, progress=False, **options).drop(
        columns="seconds"
    )


def test_dask_gives_the_local_table_with_its_failures(blocks, client):
    methods = [NMF, Broken(), rp.baselines.Jaccard()]
    with pytest.warns(FailedRunWarning, match="no luck"):
        local, remote = (
            table(blocks.network, methods, executor=executor)
            for executor in (None, client.get_executor())
        )
    pd.testing.assert_frame_equal(remote, local)


def test_the_command_runs_on_a_cluster(blocks, client, tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "jax"))
    pd.DataFrame(blocks.network.links).to_csv(tmp_path / "net.csv", header=False, index=False)
    command = ["evaluate", str(tmp_path / "net.csv"), "--methods", "Jaccard", "--quiet", "--out"]
    transitions = client.cluster.scheduler.transition_counter
    assert main([*command, str(tmp_path / "there"), "--scheduler", client.scheduler.address]) == 0
    assert client.cluster.scheduler.transition_counter > transitions
    assert main([*command, str(tmp_path / "here")]) == 0
    here, there = (pd.read_csv(tmp_path / name / "runs.csv") for name in ("here", "there"))
    pd.testing.assert_frame_equal(here.drop(columns="seconds"), there.drop(columns="seconds"))


def test_dask_gives_the_local_table_when_a_worker_is_killed(blocks, client, tmp_path):
    killer = KillsItsWorkerOnce(tmp_path / "killed")
    remote = table(blocks.network, {"nmf": killer}, executor=client.get_executor())
    assert killer.marker.exists()
    pd.testing.assert_frame_equal(remote, table(blocks.network, {"nmf": NMF}))


def test_an_interrupt_cancels_the_waiting_runs(blocks):
    started = []

    class Interrupted:
        def fit(self, network):
            started.append(1)
            time.sleep(0.05)
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        rp.evaluate(blocks.network, Interrupted(), repeats=20, executor=pool, progress=False)
    assert len(started) < 20


class Dies:
    """Ends the process that receives it."""

    def fit(self, network):
        raise NotImplementedError

    def __reduce__(self):
        return os._exit, (9,)


def test_a_dead_process_costs_only_its_own_run(blocks):
    methods = {"dies": Dies(), "lives": rp.baselines.Jaccard(), "too": rp.baselines.AdamicAdar()}
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.warns(FailedRunWarning, match="1 of the runs of dies failed.*process died"),
    ):
        study = rp.evaluate(blocks.network, methods, repeats=1, executor=pool, progress=False)
    assert study["auc"].notna().tolist() == [False, True, True]
