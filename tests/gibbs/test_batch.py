"""A batch of chains makes the moves of single chains, whose exactness `test_sweep` shows."""

import jax
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.fitting.plans.choice import plan_for
from rocs_ppl.gibbs import chain, leg
from tests.fitting import toy_chain


def in_batches(monkeypatch, width):
    monkeypatch.setattr(leg, "layout", lambda *_: (jax.local_devices(backend="cpu"), width))


def assert_alike(fit, other):
    draws = [(x.samples.packed, x.samples.log_lik, x.samples.counts) for x in (fit, other)]
    jax.tree.map(lambda x, y: np.testing.assert_allclose(1.0 * x, 1.0 * y, 1e-6, 1e-9), *draws)


def test_a_batch_gives_the_draws_of_single_chains(synthetic, monkeypatch):
    """In double precision, so that no rounding tips a decision."""
    rng = np.random.default_rng(0)
    links = synthetic.network.adjacency()[::2, ::2] * (rng.random((25, 25)) < 0.8)
    network = rp.Network(np.nan_to_num(links), directed=True, features=rng.random((25, 3)))
    model = rp.ROCS(max_clusters=10)
    with jax.enable_x64():
        single = model.fit(network, 3, 0, 40, 1, progress=False)
        in_batches(monkeypatch, 3)
        assert_alike(model.fit(network, 3, 0, 40, 1, progress=False), single)
    assert all(counts[..., 0].sum() > 0 for counts in single.samples.counts.values())


def test_chains_of_a_batch_grow_each_in_its_own_time(synthetic, monkeypatch):
    def advance(target, key, state, *limits):
        state, *rest = toy_chain.advance(target, key, state, *limits)
        return state._replace(filled=state.filled & (key[0] % 2 == 0)), *rest

    monkeypatch.setattr(chain, "advance", advance)
    schedule = 5, toy_chain.FULL_AT - 7, 6, 3
    single = rp.ROCS().fit(synthetic.network, *schedule, progress=False)
    assert len({len(state.params.weights) for state in single.states}) == 2
    in_batches(monkeypatch, 3)
    assert_alike(rp.ROCS().fit(synthetic.network, *schedule, progress=False), single)


@pytest.mark.parametrize(
    ("link", "num_chains", "is_batch"),
    [("logistic", 200, True), ("logistic", 16, False), ("poisson", 10_000, False)],
)
def test_a_gpu_gets_only_many_dense_chains(synthetic, monkeypatch, link, num_chains, is_batch):
    gpu, cpu = type("Device", (), {"platform": "gpu"}), jax.local_devices(backend="cpu")[0]
    target = plan_for(rp.ROCS(link), synthetic.network).target
    monkeypatch.setattr(jax, "local_devices", lambda backend=None: [cpu if backend else gpu])
    monkeypatch.setattr(leg, "num_cores", lambda: 2)
    assert leg.layout(target, num_chains) == (([gpu], num_chains) if is_batch else ([cpu], 1))
    monkeypatch.setattr(leg, "_LEAST_BATCH", 1)
    assert leg.layout(target, 1) == ([cpu], 1)
