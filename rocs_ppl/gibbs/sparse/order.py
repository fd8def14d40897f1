"""Move nodes within the latent order under a sparse similarity."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.indexing import below
from rocs_ppl.gibbs.move import Info, decide, tally
from rocs_ppl.gibbs.target import Target


def step(key: Array, params: Parameters, target: Target, side: int) -> tuple[Parameters, Info]:
    """Cut the order into blocks of a random width, and propose to swap the two ends of each.

    A swap changes no factor outside its block, so each block decides for itself. Only a limit on
    the number of clusters ties them together, and a second decision on them all corrects for it.
    """
    design, arrival = target.design, params.sides[side].arrival
    assert arrival is not None
    size, alpha = len(arrival), params.hyper[design.sides[side].alpha]
    uniforms = jax.random.uniform(key, (size + 3,))
    width = (2 * size ** uniforms[-1]).astype(int)
    offset, ranks = below(uniforms[-2], width), jnp.arange(size)
    blocks = (ranks + offset) // width
    low = jnp.maximum(blocks * width - offset, 0)
    high = jnp.minimum((blocks + 1) * width - offset, size) - 1
    swapped = jnp.where((ranks == low) | (ranks == high), low + high - ranks, ranks)
    order = jnp.argsort(arrival, stable=True)
    proposal = arrival.at[order].set(arrival[order[swapped]])

    factors, totals = jax.lax.map(
        lambda x: target.engine.buffet_terms(params.with_side(side, arrival=x), design, side),
        jnp.stack([arrival, proposal]),
    )
    rise = alpha * (1 / totals[1] - 1 / totals[0])
    log_ratios = jax.ops.segment_sum(factors[1] - factors[0] - rise, blocks, size)
    accepted = (jnp.log(uniforms[:size]) < log_ratios)[blocks]
    moved = jnp.where(jnp.zeros_like(accepted).at[order].set(accepted), proposal, arrival)
    rate, change = long_sum(alpha / totals[0]), long_sum(accepted * rise)
    before, after = (buffet.log_normalizer(x, design.max_clusters) for x in (rate, rate + change))
    arrival, stands = decide(uniforms[-3], change + (before - after), moved, arrival)
    is_tried = swapped > ranks
    info = Info({"order": tally(stands & accepted & is_tried, is_tried)})
    return params.with_side(side, arrival=arrival), info
