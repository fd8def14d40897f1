"""The sparse sums equal the model's dense formulas."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocs_ppl as rp
from rocs_ppl.blockmodel import buffet, links
from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.families import POISSON
from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.sparse.engine import SparseEngine
from rocs_ppl.gibbs.sparse.odds import SmoothedOdds
from rocs_ppl.gibbs.sparse.partners import Partners
from rocs_ppl.gibbs.sparse.rows import Gains, Role, Workspace
from rocs_ppl.gibbs.sparse.votes import SparseSimilarity, Votes

SLOTS = 70


toggled = jax.jit(slot_lists.toggled)


@jax.jit
def read_list(row):
    listed = slot_lists.fold(row, lambda slot, seen: seen.at[slot].add(1), jnp.zeros(SLOTS))
    held = jax.vmap(lambda slot: slot_lists.holds(row, slot))(jnp.arange(SLOTS))
    picked = jax.lax.map(lambda u: slot_lists.any_of(row, u), (jnp.arange(840) + 0.5) / 840)
    return listed, held, picked


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 7).map(lambda x: 9 * x), max_size=30))
def test_a_list_behaves_as_a_set(flips):
    row, slots = np.full(8, slot_lists.NONE, np.int32), set()
    for slot in flips:
        row, slots = toggled(row, slot), slots ^ {slot}
    *copies, picked = jax.device_get(read_list(row))
    for copy in *copies, slot_lists.to_sparse(np.asarray(row)[None], SLOTS).toarray()[0]:
        np.testing.assert_array_equal(copy, np.isin(np.arange(SLOTS), list(slots)))
    chosen, counts = np.unique(picked, return_counts=True)
    assert set(chosen.tolist()) == (slots or {slot_lists.NONE})
    assert len(set(counts)) == 1


@pytest.mark.parametrize(
    ("kind", "diagonal"), [("undirected", False), ("directed", True), ("bipartite", False)]
)
def test_likelihood(kind, diagonal):
    rng = np.random.default_rng(0)
    shape = (30, 21) if kind == "bipartite" else (30, 30)
    sides = [Side(rng.random((n, SLOTS)) < 0.05, 1.0 * (rng.random(n) < 0.8)) for n in shape]
    weights = rng.exponential(0.05, (SLOTS, SLOTS))
    weights = weights + weights.T if kind == "undirected" else weights
    params = Parameters(
        tuple(sides[: 1 + (kind == "bipartite")]),
        10 * np.diag(weights) if diagonal else weights,
        -3.0,
        tuple(rng.normal(0, 0.5, n) for n in shape[: 1 + (kind != "undirected")]),
        {},
    )
    counted = np.ones(shape, bool) if kind == "bipartite" else ~np.eye(30, dtype=bool)
    counted = np.triu(counted) if kind == "undirected" else counted
    state = counted * rng.choice([1, 2, 3], shape, p=[0.7, 0.2, 0.1])
    absent, linked, unknown = (state == value for value in (1, 2, 3))
    engine = SparseEngine.of(kind, shape, np.argwhere(linked), np.argwhere(unknown), (), 30)

    @jax.jit
    def both_ways(engine, params):
        sums = (
            engine.structure_log_lik(slot_lists.listed(params), Design({}, kind, POISSON, None)),
            engine.noise_counts(params),
        )
        return links.block_probabilities(POISSON, params), *sums

    chance, log_lik, noise = jax.device_get(both_ways(engine, params))
    both = np.outer(params.sides[0].relevant, params.sides[-1].relevant) > 0
    expected = np.log(chance[linked & both]).sum() + np.log1p(-chance[absent & both]).sum()
    assert log_lik == pytest.approx(expected, rel=1e-4)
    assert noise == (np.sum(linked & ~both), np.sum((linked | absent) & ~both))


def test_a_hub_that_leaves_a_heavy_cluster_gets_the_background_back():
    size, background = 41, 1e-7
    linked = Partners.of(np.column_stack([np.zeros(35, int), np.arange(1, 36)]), size)
    hidden = Partners.of(np.array([[0, 40]]), size)

    @jax.jit
    def log_liks(linked, hidden):
        clusters, mass = jnp.zeros((size, 1), int), jnp.array([40.0])
        gains = Gains(jnp.array([30.0]), clusters)
        role = Role(0, linked, hidden, gains, jnp.ones(size), mass, POISSON, {})
        space, exposure, _ = role.open(Workspace.empty(35, False), background, 40.0, 40.0)
        space, rise = role.toggle(space, 0, 1, 0, 1.0)
        inside = role.log_lik(space, 1, 0.0, exposure + rise)
        space, fall = role.toggle(space, 1, 0, 0, -1.0)
        return inside, role.log_lik(space, 0, 0.0, exposure + rise + fall)

    inside, outside = log_liks(linked, hidden)
    assert inside == pytest.approx(-4 * 30, rel=1e-5)
    assert outside == pytest.approx(35 * np.log(background), rel=1e-5)


@jax.enable_x64()
def test_votes_and_vetoes_give_the_dense_buffet():
    """The odds times the chance to survive, over the reverse chance, is the ratio of weights."""
    rng, size, slots = np.random.default_rng(1), 40, 3
    similarity = np.triu(rng.random((size, size)) * (rng.random((size, size)) < 0.15), 1)
    similarity += similarity.T
    arrival, memberships = rng.random(size), rng.random((size, slots)) < [0.1, 0.4, 0.9]
    lists = jax.tree.map(jnp.asarray, SparseSimilarity.of(similarity))
    hyper = {"concentration": 2.0, "sharpness": 0.7}

    @jax.jit
    def measure(memberships, node, slot):
        weights = buffet.voting_weights(Smoothing(2.0, 0.7).among(similarity))
        influence = buffet.influence(weights, arrival)
        columns = memberships.T.astype(float)
        dense = buffet.smoothed_log_weights(columns, *buffet.tally(columns, influence)).sum()
        side = Side(memberships, None, jnp.asarray(arrival))
        params = slot_lists.listed(Parameters((side,), np.ones(slots), None, (), hyper))
        votes = Votes.of(lists, params, rp.ROCS().design("undirected", "poisson", [True]), 0)
        held = memberships[node, slot]
        about = node, slot, held, columns[slot].sum() - held
        tally = SmoothedOdds(votes, votes.floors.max(), None)
        keys = jax.random.split(jax.random.key(0), 4000)
        survival = jax.vmap(lambda key: tally.survives(key, *about))(keys).mean()
        return dense, votes.log_factors().sum(), tally.joining_log_odds(*about), jnp.log(survival)

    for node in np.argsort(arrival)[[0, 1, 6, 20, 39]]:
        for slot in range(slots):
            results = []
            for value in (False, True):
                changed = memberships.copy()
                changed[node, slot] = value
                results.append(measure(changed, node, slot))
            dense, sparse, odds, survival = np.array(results, float).T
            np.testing.assert_allclose(sparse, dense, rtol=1e-10)
            assert odds[0] == pytest.approx(odds[1], abs=1e-10)
            error = np.sqrt(np.sum(np.expm1(-survival)) / 4000)
            ratio = odds[0] + survival[0] - survival[1]
            assert ratio == pytest.approx(dense[1] - dense[0], abs=4 * error + 1e-9)
