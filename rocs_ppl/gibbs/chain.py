"""One chain: its warm-up, and the loop that advances it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import generator, slots, sweep
from rocs_ppl.gibbs.target import Target

TARGET_ACCEPTANCE = 0.75

Counts = Mapping[str, Array]
"""As in `move.Info`."""


class ChainState(NamedTuple):
    params: Parameters
    step_size: Array
    sweeps: Array
    """How many sweeps the chain has made."""
    filled: Array
    """Whether the last sweep ran out of slots."""


def step(
    key: Array, state: ChainState, target: Target, num_warmup: Array
) -> tuple[ChainState, Counts]:
    """One sweep. The step size is tuned in warm-up, and never after."""
    params, info = sweep.step(key, state.params, replace(target, step_size=state.step_size))
    step_size = state.step_size
    if "hamiltonian" in info.counts:
        gain = (state.sweeps < num_warmup) / jnp.sqrt(state.sweeps + 4.0)
        accepted, made = info.counts["hamiltonian"]
        step_size *= jnp.exp(gain * (accepted - made * TARGET_ACCEPTANCE))
    return ChainState(params, step_size, state.sweeps + 1, jnp.asarray(info.filled)), info.counts


def advance(
    target: Target, key: Array, state: ChainState, num_warmup: Array, stop: Array, next_kept: Array
) -> tuple[ChainState, Counts, Array]:
    """Sweep until the chain has made ``stop`` sweeps or needs more room.

    Also gives the last sweep's counts and, if that was sweep ``next_kept``, the log-likelihood.
    """

    def goes_on(carry: tuple[ChainState, Counts]) -> Array:
        has_room = ~carry[0].filled | (target.design.max_clusters is not None)
        has_room &= jnp.logical_not(slots.is_crowded(carry[0].params))
        return (carry[0].sweeps < stop) & has_room

    @jax.jit  # so that finding the counts' names does not trace the sweep a second time
    def once(state: ChainState) -> tuple[ChainState, Counts]:
        # Keys follow the sweep's number, so the draws do not depend on where the chain pauses.
        own_key = jax.random.fold_in(generator.adopted(key), state.sweeps)
        return step(own_key, state, target, num_warmup)

    counts = {name: jnp.zeros(2) for name in once.eval_shape(state)[1]}
    state, counts = jax.lax.while_loop(goes_on, lambda carry: once(carry[0]), (state, counts))
    is_kept = state.sweeps == next_kept
    return state, counts, jax.lax.cond(is_kept, target.log_lik, lambda _: 0.0, state.params)
