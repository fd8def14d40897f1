"""The moves on nodes against the enumerated posterior."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.util import log_density
from scipy import stats

import rocs_ppl as rp
from rocs_ppl import xla
from rocs_ppl.blockmodel.model import blockmodel, from_sites, to_sites
from rocs_ppl.gibbs.dense import births, node_scan, order
from rocs_ppl.gibbs.dense.engine import DenseEngine
from rocs_ppl.gibbs.target import Target


def enumeration_p_value():
    """Chains from one start on three nodes, against the posterior summed over every state."""
    known, links = ~np.eye(3, dtype=bool), np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    similarities = (jnp.array([[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]]),)
    fixed = {"alpha": 1.0, "weight_scale": 1.0, "noise_rate": 0.2, "relevance_rate": 0.7}
    switches = {"degree_effects": False, "assortative": False, "sharpen": False}
    model = rp.ROCS(max_clusters=2, intercept=-1.0, **fixed, **switches)
    design = model.design("undirected", "logistic", [True])
    target = Target(design, DenseEngine.of("undirected", jnp.asarray(links), known, similarities))
    base = from_sites(
        design,
        {
            "memberships": np.zeros((3, 2)),
            "arrival": np.array([0.1, 0.5, 0.9]),
            "weights": np.array([[2.0, -1.0], [-1.0, 1.0]]),
        },
    )

    def density(bits, arrival):
        values = {"memberships": bits[:6].reshape(3, 2), "relevant": bits[6:], "arrival": arrival}
        sites = to_sites(design, base.with_side(0, **values))
        return jnp.exp(
            log_density(blockmodel, (design, 2, similarities, known, links), {}, sites)[0]
        )

    def final_state(key):
        def scan(params, keys):
            params = node_scan.step(keys[0], params, target, 0)[0]
            return order.step(keys[1], params, target, 0)[0], None

        side = jax.lax.scan(scan, base, jax.random.split(key, (40, 2)))[0].sides[0]
        return jnp.append(side.memberships, side.relevant) @ 2.0 ** np.arange(9)[::-1]

    states = np.array(list(itertools.product([0.0, 1.0], repeat=9)))
    orders = np.array(list(itertools.permutations([0.1, 0.5, 0.9])))
    densities = jax.jit(jax.vmap(jax.vmap(density, (None, 0)), (0, None)))(states, orders)
    keys = jax.random.split(jax.random.key(0), 20_000)
    ends = xla.jit(lambda keys: jax.lax.map(final_state, keys))(keys)
    counts = np.bincount(np.asarray(ends, int), minlength=len(states))
    expected = np.asarray(densities, float).sum(1)
    expected *= counts.sum() / expected.sum()
    # Rare states share a cell, as the chi-square approximation needs.
    cells = np.unique(np.where(expected > 5, np.arange(len(states)), -1), return_inverse=True)[1]
    return stats.chisquare(np.bincount(cells, counts), np.bincount(cells, expected)).pvalue


def test_chains_reach_the_enumerated_posterior():
    assert enumeration_p_value() > 1e-4


def test_births_at_a_wrong_rate_are_caught(monkeypatch):
    exact = births.step
    monkeypatch.setitem(
        node_scan.MEMBERSHIP_MOVES,
        "births",
        births.MOVE._replace(step=lambda x, row, visit: exact(x, row, visit._replace(alpha=1.35))),
    )
    assert enumeration_p_value() < 1e-8
