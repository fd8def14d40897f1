"""Open, close, split or merge whole clusters of a network with one set of nodes.

Each proposal is built around two anchor nodes, which the links alone choose. As for any birth, a
new cluster takes the weights that its free slot drew from the prior.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.gibbs.move import Info, decide, select, tally
from rocs_ppl.gibbs.target import Target

MOST_NODES = 100
"""Each try scores the whole network, and in a larger one nearly all are refused."""

_NUM_TRIES = 6
_COMMON_NEIGHBOUR_CHANCE = 0.75
# The chances that an anchor goes only to its own part of a split, only to the other, or to both.
_ANCHORED = 0.8, 0.0, 0.2


class _Randomness(NamedTuple):
    walk: Array
    """Three uniforms, for a node and two steps from it."""
    slots: Array
    """Three more."""
    by_node: Array
    decision: Array


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Try a birth or a death, and a split or a merge, in turn."""
    start, outcomes = params.sides[0].memberships, target.engine.outcomes
    links = ((outcomes > 0) | (outcomes.T > 0)).astype(float)
    uniforms = jax.random.uniform(key, (_NUM_TRIES + 1, len(start) + 7))
    randomness = _Randomness(uniforms[:, :3], uniforms[:, 3:6], uniforms[:, 6:-1], uniforms[:, -1])
    turns = jnp.arange(_NUM_TRIES + 1)

    def attempt(state: tuple[Array, Array], given: tuple[Array, _Randomness]) -> tuple[Any, Any]:
        (memberships, log_density), (turn, own) = state, given
        kinds = _birth_or_death, _split_or_merge
        proposal, log_correction = jax.lax.switch(turn % 2, kinds, own, memberships, links)
        # The first turn only scores the start, which spares compiling the score twice.
        proposal, log_correction = select(turn == 0, (start, 0.0), (proposal, log_correction))
        score = _log_density(params.with_side(0, memberships=proposal), target)
        log_ratio = score - log_density + log_correction
        state, accepted = decide(own.decision, log_ratio, (proposal, score), state)
        return state, (accepted, log_correction > -jnp.inf, state[0].any(0).all())

    first = start, jnp.array(-jnp.inf)
    (memberships, _), (accepted, made, filled) = jax.lax.scan(attempt, first, (turns, randomness))
    counts = {
        "cluster_births": tally(accepted[2::2], made[2::2]),
        "merge_splits": tally(accepted[1::2], made[1::2]),
    }
    return params.with_side(0, memberships=memberships), Info(counts, filled.any())


def _log_density(params: Parameters, target: Target) -> Array:
    """All that depends on the memberships. The buffet's normaliser does not, so any H will do."""
    design, (memberships, _, arrival) = target.design, params.sides[0]
    sites, sizes = design.sides[0], memberships.sum(0)
    if arrival is None:
        concentration = Smoothing.of(params.hyper, sites).concentration
        log_weights = buffet.plain_log_weights(sizes, len(memberships), concentration)
    else:
        log_weights = target.engine.buffet_terms(params, design, 0).log_weights
    log_prior = buffet.log_density(params.hyper[sites.alpha], 1.0, log_weights, sizes > 0)
    return log_prior + target.engine.structure_log_lik(params, design)


def _birth_or_death(given: _Randomness, memberships: Array, links: Array) -> tuple[Array, Array]:
    """A birth gathers a link's ends and some neighbours. A death picks a slot that holds both."""
    first, second, _ = _walk(given.walk, links)
    nodes, reach = jnp.arange(len(links)), links[first] + links[second]
    is_anchor = (nodes == first) | (nodes == second)
    chances = jnp.select(
        [reach == 2, reach == 1],
        [_COMMON_NEIGHBOUR_CHANCE, 1 / (2 + reach.sum())],
        0.2 / len(links),
    )
    is_birth = given.slots[0] < 0.5
    free, shared = ~memberships.any(0), memberships[first] * memberships[second] > 0
    candidates = jnp.where(is_birth, free, shared)
    slot = _pick(candidates, given.slots[1])
    column = jnp.where(is_birth, is_anchor | (given.by_node < chances), memberships[:, slot] > 0)
    log_chance = jnp.sum(~is_anchor * jnp.log(jnp.where(column, chances, 1 - chances)))
    for_birth = jnp.log((free.sum() + ~is_birth) / (shared.sum() + is_birth)) - log_chance
    log_correction = jnp.where(candidates.any(), jnp.where(is_birth, 1, -1) * for_birth, -jnp.inf)
    return memberships.at[:, slot].set(1.0 * (is_birth & column)), log_correction


def _split_or_merge(given: _Randomness, memberships: Array, links: Array) -> tuple[Array, Array]:
    """Two nodes each pick one of their slots. The same one splits, and different ones merge."""
    first, _, second = _walk(given.walk, links)
    kept, other = (
        _pick(memberships[first], given.slots[0]),
        _pick(memberships[second], given.slots[1]),
    )
    free, is_split = ~memberships.any(0), kept == other
    other = jnp.where(is_split, _pick(free, given.slots[2]), other)
    union = jnp.maximum(memberships[:, kept], memberships[:, other])

    # A member goes to the first part (0), the second (1) or both (2), by its ties to the anchors.
    ties = [links[x] + links @ (links[x] * union) / (1 + links[x] @ union) for x in (first, second)]
    only = [
        (tie + 0.15) ** 2 * (1.3 - links[x]) for tie, x in zip(ties, (second, first), strict=True)
    ]
    chances = jnp.stack([*only, 0.3 * (ties[0] + 0.1) * (ties[1] + 0.1)], axis=1)
    anchored = jnp.array(_ANCHORED)
    chances = chances.at[first].set(anchored).at[second].set(anchored[jnp.array([1, 0, 2])])
    chances /= chances.sum(1, keepdims=True)
    drawn = (given.by_node >= chances[:, 0]) * 1 + (given.by_node >= 1 - chances[:, 2])
    parts = jnp.where(
        is_split, drawn, (memberships[:, other] * (1 + memberships[:, kept])).astype(int)
    )
    log_chance = jnp.sum(jnp.where(union > 0, jnp.log(chances[jnp.arange(len(links)), parts]), 0.0))

    split = memberships.at[:, kept].set(union * (parts != 1)).at[:, other].set(union * (parts != 0))
    merged = memberships.at[:, kept].set(union).at[:, other].set(0.0)
    picks = [state[first].sum() * state[second].sum() for state in (merged, split)]
    for_split = jnp.log(picks[0] / picks[1] * (free.sum() + ~is_split)) - log_chance
    is_possible = (first != second) & memberships[first].any() & memberships[second].any()
    is_possible &= ~is_split | free.any()
    log_correction = jnp.where(is_possible, jnp.where(is_split, 1, -1) * for_split, -jnp.inf)
    return jnp.where(is_split, split, merged), log_correction


def _walk(uniforms: Array, links: Array) -> tuple[Array, Array, Array]:
    """The ends of a random link, and a node a step further. A node with no link steps anywhere."""
    first = _pick(links.sum(1) + 0.01, uniforms[0])
    second = _pick(links[first] + 0.001, uniforms[1])
    return first, second, _pick(links[second] + 0.001, uniforms[2])


def _pick(weights: Array, uniform: Array) -> Array:
    """As `visit.choose`, whose loop would be slow outside a fused scan."""
    totals = jnp.tri(len(weights)) @ weights.astype(float)
    return jnp.minimum(jnp.sum(totals <= uniform * totals[-1]), len(weights) - 1)
