"""Redraw W and the background rate b.

Read each pair as a race between exponential clocks, one for b and one for each entry of W that
governs it; the pair is linked if a clock rings before time 1. Given each link's first clock and
its time, every rate has a Poisson likelihood of its own, so all of them move at once.
Under a count the clocks run on to time 1, and each later event has a winner too.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.weights import WeightPrior, mirrored
from rocs_ppl.gibbs.indexing import add, get
from rocs_ppl.gibbs.move import Info, decide, log_prior, tally
from rocs_ppl.gibbs.slots import bound_weights
from rocs_ppl.gibbs.sparse import pairs
from rocs_ppl.gibbs.sparse.nodes import Nodes
from rocs_ppl.gibbs.target import Target

_NUM_STEPS = 8
# In a sparse matrix nearly all of a step's cost goes on entries that are zero.
_NUM_SPARSE_STEPS = 3


class _Races(NamedTuple):
    """What the clocks say about some rates."""

    wins: Array
    exposure: Array

    def log_ratio(self, rates: Array, jump: Array) -> Array:
        """The change in log-likelihood when the logarithms of the rates jump."""
        return self.wins * jump - jnp.maximum(self.exposure, 0) * rates * jnp.expm1(jump)


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Draw the clocks, then move every rate given them."""
    design, weights, counts = target.design, params.weights, {}
    race_key, switch_key, weights_key, intercept_key = jax.random.split(key, 4)
    races, background_races = _race(race_key, params, target)
    prior, bound = WeightPrior.of(design, params.hyper, len(weights)), bound_weights(params, design)
    if prior.share is not None:
        weights, accepted = _switch(switch_key, weights, prior, races)
        counts["interactions"] = tally(bound & accepted, bound & (races.wins == 0))
    in_use, num_steps = (
        prior.in_use(weights),
        _NUM_STEPS if prior.share is None else _NUM_SPARSE_STEPS,
    )
    logs, rates = _walk(
        weights_key, prior.positions(weights), prior.slab.log_prob, races, num_steps
    )
    counts["weights"] = tally((bound & in_use) * rates, bound & in_use)
    params = params._replace(weights=mirrored(design, jnp.where(in_use, jnp.exp(logs), 0.0)))
    if "intercept" in design.learned:
        density = partial(log_prior, design.learned["intercept"])
        intercept, _ = _walk(intercept_key, params.intercept, density, background_races, _NUM_STEPS)
        params = params._replace(intercept=intercept)
    return params, Info(counts)


def _race(key: Array, params: Parameters, target: Target) -> tuple[_Races, _Races]:
    """For the entries of W, and for the background."""
    links, unknown, share = target.engine.links, target.engine.unknown, target.engine.share
    nodes, background, weights = Nodes.of(params), jnp.exp(params.intercept), params.weights
    scale = pairs.products(links, nodes.activity)
    affinity = pairs.affinities(links, nodes.clusters, weights)
    for_time, for_winner = jax.random.uniform(key, (2, len(links)))
    rate = scale * (background + affinity)
    time = jnp.where(scale > 0, -jnp.log1p(for_time * jnp.expm1(-rate)) / rate, 1.0)
    time = time if target.engine.values is None else jnp.ones_like(time)
    # The clocks of W lie side by side from zero, and the background's lies below zero.
    pointer = jnp.where(scale > 0, for_winner * (background + affinity) - background, jnp.inf)

    # A linked pair's clocks stop at its time, and an unknown pair's never run.
    unexposed = jnp.concatenate([scale * (1 - time), pairs.products(unknown, nodes.activity)])
    pointers = jnp.pad(pointer, (0, len(unknown)), constant_values=-1.0)
    listed = jnp.concatenate([links, unknown])
    wins, spared = _tally(listed, pointers, unexposed, nodes.clusters, weights)
    background_wins = jnp.sum(pointer < 0)
    if target.engine.values is not None:
        later = _later_wins(jax.random.fold_in(key, 1), params, target, nodes, scale, affinity)
        wins, background_wins = wins + later[0], background_wins + later[1]
    races = _Races(wins, share * pairs.exposures(params, nodes) - spared)
    if target.design.kind == "undirected" and weights.ndim == 2:
        races = _Races(*(x + jnp.tril(x, -1).T for x in races))
    exposure = share * pairs.total(nodes.activity) - long_sum(unexposed)
    return races, _Races(background_wins, exposure)


def _tally(
    listed: Array, pointers: Array, unexposed: Array, clusters: Array, weights: Array
) -> tuple[Array, Array]:
    """For each entry of W, the races that it won and the exposure that it was spared."""

    def visit(index: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
        def enter(entry: Any, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            pointer, counts, spared = carry
            return *_passed(weights, entry, (pointer, counts)), add(
                spared, get(unexposed, index), *entry
            )

        first = (get(pointers, index), *sums)
        return pairs.fold_entries(get(listed, index), clusters, weights.ndim, enter, first)[1:]

    return xla.loop(len(listed), visit, (jnp.zeros_like(weights),) * 2)


def _later_wins(
    key: Array, params: Parameters, target: Target, nodes: Nodes, scale: Array, affinity: Array
) -> tuple[Array, Array]:
    """The events after each link's first, for each entry of W and for the background.

    Given a count whose negative binomial has the shape r, the unit with i others before it starts
    a burst with probability r / (r + i). That only falls, so thinning skips to the next candidate.
    """
    engine, weights, background = target.engine, params.weights, jnp.exp(params.intercept)
    shapes = scale * (background + affinity) / params.hyper["dispersion"]
    Sums = tuple[Array, Array]

    def visit(index: Array, sums: Sums) -> Sums:
        shape, own_key = get(shapes, index), jax.random.fold_in(key, index)
        count = jnp.where(shape > 0, get(engine.values, index), 0.0)

        def try_next(state: tuple[Array, Sums]) -> tuple[Array, Sums]:
            start, (wins, background_wins) = state
            uniforms = jax.random.uniform(jax.random.fold_in(own_key, start.astype(int)), (3,))
            unit = start + jnp.floor(jnp.log1p(-uniforms[0]) / -jnp.log1p(shape / start))
            is_event = (unit < count) & (uniforms[1] * (shape + unit) < shape + start)
            pointer = uniforms[2] * (background + get(affinity, index)) - background
            first = jnp.where(is_event, pointer, -1.0), wins
            pair, body = get(engine.links, index), partial(_passed, weights)
            wins = pairs.fold_entries(pair, nodes.clusters, weights.ndim, body, first)[1]
            return unit + 1, (wins, background_wins + (is_event & (pointer < 0)))

        first = jnp.ones(()), sums
        return jax.lax.while_loop(lambda state: state[0] < count, xla.sealed(try_next), first)[1]

    return xla.loop(len(shapes), visit, (jnp.zeros_like(weights), jnp.zeros((), int)))


def _passed(weights: Array, entry: Any, carry: tuple[Array, Array]) -> tuple[Array, Array]:
    """Move a pointer past an entry of W, which wins if the pointer lies within it."""
    pointer, wins = carry
    rest = pointer - get(weights, *entry)
    return rest, add(wins, (pointer >= 0) & (rest < 0), *entry)


def _switch(key: Array, weights: Array, prior: WeightPrior, races: _Races) -> tuple[Array, Array]:
    """Switch off entries that won no race, and switch others on with a value from their prior."""
    slab_key, uniform_key = jax.random.split(key)
    is_on = weights > 0
    proposal = jnp.where(is_on, 0.0, jnp.exp(prior.slab.sample(slab_key)))
    log_ratio = jnp.where(is_on, -1, 1) * jax.scipy.special.logit(prior.share)
    log_ratio -= jnp.maximum(races.exposure, 0) * (proposal - weights)
    uniforms = jax.random.uniform(uniform_key, weights.shape)
    return decide(uniforms, jnp.where(races.wins > 0, -jnp.inf, log_ratio), proposal, weights)


def _walk(
    key: Array, start: Array, log_density: Callable[[Array], Array], races: _Races, num_steps: int
) -> tuple[Array, Array]:
    """Independent Metropolis steps on each log rate, and the share of them that it took."""

    def propose(current: Array, uniforms: Array) -> tuple[Array, Array]:
        jump = (2 * uniforms[0] - 1) * 3.5 / jnp.sqrt(races.wins + 1)
        log_ratio = races.log_ratio(jnp.exp(current), jump)
        log_ratio += log_density(current + jump) - log_density(current)
        return decide(uniforms[1], log_ratio, current + jump, current)

    end, accepted = jax.lax.scan(
        propose, start, jax.random.uniform(key, (num_steps, 2, *start.shape))
    )
    return end, accepted.mean(0)
