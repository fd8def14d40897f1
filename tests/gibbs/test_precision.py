"""Single precision against double, on the sums that run over 100,000 nodes."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl import xla
from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.moves import buffets, grid, hyperparameters, spreading
from rocs_ppl.gibbs.sparse import node_scan
from rocs_ppl.gibbs.sparse.engine import SparseEngine
from rocs_ppl.gibbs.sparse.votes import SparseSimilarity
from rocs_ppl.gibbs.target import Target

SIZE, SLOTS = 100_000, 16
HYPER = {"alpha": 1.0, "concentration": 4.0, "effect_scale": 0.8, "effect_tail": 4.0}
HYPER |= {"relevance_rate": 0.9, "noise_rate": 1e-4, "sharpness": 1.5}
HYPER |= {"strength_mean": -3.0, "strength_scale": 1.0}


def large_state():
    rng, nodes = np.random.default_rng(0), np.arange(SIZE)
    links = np.unique(np.sort(rng.integers(SIZE, size=(5 * SIZE, 2)), axis=1), axis=0)
    links = links[links[:, 0] < links[:, 1]].astype(np.int32)
    near = sparse.csr_array((rng.random(SIZE), (nodes, np.roll(nodes, 1))))
    lists = (SparseSimilarity.of(near + near.T),)
    engine = SparseEngine.of("undirected", (SIZE, SIZE), links, links[:0], lists, 64)
    side = Side(np.int32(nodes[:, None] * SLOTS // SIZE), 1.0 * (nodes % 10 > 0), rng.random(SIZE))
    effects = (0.8 * rng.standard_t(4, SIZE),)
    params = Parameters((side,), rng.lognormal(-3, 1, SLOTS), -9.0, effects, HYPER)
    target = Target(rp.ROCS().design("undirected", "poisson", [True], diagonal=True), engine)
    # Both precisions get the same numbers.
    is_real = lambda x: np.asarray(x).dtype.kind == "f"  # noqa: E731
    return jax.tree.map(lambda x: np.asarray(x, np.float32) if is_real(x) else x, (params, target))


def log_ratios(params, target):
    """For a step of each scalar that is about as wide as its conditional."""
    found = {}
    for name, conditional in hyperparameters.conditionals(params, target).items():
        if name in target.design.learned:
            found[name] = conditional(params.hyper).log_ratio(params.hyper[name] * (1 + 2**-8))
    values = jnp.array([1.5, 1.5 + 2**-8], float)
    return found | {"sharpness": buffets.sharpness_log_ratio(values, params, target, 0)[0]}


def test_long_sums_keep_their_digits():
    state = large_state()
    single = jax.device_get(xla.jit(log_ratios)(*state))
    with jax.enable_x64():
        state = jax.tree.map(lambda x: x.astype(float) if x.dtype == np.float32 else x, state)
        double = jax.device_get(xla.jit(log_ratios)(*state))
    assert {"effect_scale", "noise_rate", "relevance_rate", "sharpness"} < set(double)
    for name in double:
        assert single[name] == pytest.approx(double[name], abs=0.02), name


def lone_hub():
    """A very active hub in a cluster of its own, tied to a cluster of its leaves."""
    links = np.array([[0, leaf] for leaf in range(1, 8)], np.int32)
    engine = SparseEngine.of("undirected", (12, 12), links, links[:0], (None,), 8)
    memberships = np.zeros((12, SLOTS), bool)
    memberships[0, 0] = memberships[1:8, 1] = True
    memberships = slot_lists.from_table(memberships, SLOTS)
    weights, effects = np.zeros((SLOTS, SLOTS)), np.append(7.3, np.full(11, -0.3))
    weights[:2, :2] = [[900.0, 0.01], [0.01, 0.0]]
    params = Parameters((Side(memberships, np.ones(12)),), weights, -12.0, (effects,), HYPER)
    return params, Target(rp.ROCS().design("undirected", "poisson", [False]), engine)


def test_a_lone_hubs_rate_with_itself_does_not_reach_the_log_likelihood():
    single = xla.jit(lambda params, target: target.log_lik(params))(*lone_hub())
    with jax.enable_x64():
        double = float(xla.jit(lambda params, target: target.log_lik(params))(*lone_hub()))
    assert -1 < double < 0
    assert single == pytest.approx(double, abs=0.001)


def test_effects_are_not_stretched_to_where_rounding_decides():
    def largest_effects(keys, params, target):
        return jax.lax.map(lambda key: spreading.step(key, params, target)[0].effects[0][0], keys)

    found = xla.jit(largest_effects)(jax.random.split(jax.random.key(0), 200), *lone_hub())
    assert found.max() < 12  # where each of the hub's four non-links would cost a nat


def test_a_saturated_clique_does_not_hide_its_members_non_links():
    """Its exposure is a difference of large sums, whose rounding must not cancel the background."""
    links = np.argwhere(np.triu(np.ones((4, 4)), 1)).astype(np.int32)
    engine = SparseEngine.of("undirected", (40, 40), links, links[:0], (None,), 4)
    side = Side(slot_lists.from_table(np.arange(40)[:, None] < 4, SLOTS), np.ones(40))
    weights, hyper = np.append(3e8, np.zeros(SLOTS - 1)), HYPER | {"effect_scale": 3.0}
    params = Parameters((side,), weights, -3.0, (np.zeros(40),), hyper)
    design = rp.ROCS(relevance=False).design("undirected", "poisson", [False], diagonal=True)

    def scans(keys, params, target):
        def once(effects, key):
            moved = node_scan.step(key, params.with_effects([0], [effects]), target, 0)[0]
            # The others go back to 0, so each member's non-links cost 36 exp(effect - 3).
            return (moved.effects[0].at[4:].set(0.0),) * 2

        return jax.lax.scan(once, params.effects[0], keys)[1]

    keys = jax.random.split(jax.random.key(0), 300)
    assert xla.jit(scans)(keys, jax.tree.map(jnp.asarray, params), Target(design, engine)).max() < 3


@pytest.mark.parametrize("score", [np.nan, -np.inf, np.inf])
def test_a_scalar_with_no_finite_score_keeps_its_value(score):
    conditional = grid.Conditional(lambda value: score + 0 * value, 10)
    redraw = partial(grid.redraw, scalars=[grid.Scalar(0.7, dist.Gamma(2.0), conditional)])
    values = jax.jit(jax.vmap(redraw))(np.random.default_rng(0).random((20, 1, grid.NUM_UNIFORMS)))
    np.testing.assert_array_equal(values, np.float32(0.7))
