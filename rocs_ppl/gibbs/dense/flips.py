"""Flip a node's membership of each cluster that has other members."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.gibbs.dense import masks
from rocs_ppl.gibbs.dense.visit import Row, RowMove, Visit, toggled
from rocs_ppl.gibbs.move import tally


def step(uniforms: Array, row: Row, visit: Visit) -> tuple[Row, Array]:
    """One Metropolis flip per slot, in order.

    Joining is tried only with a probability q that falls with the slot's ceiling, and leaving
    always. With r the odds of joining, their chances min(q, r) and min(1, q / r) are in balance.
    """
    capacity, is_member = len(uniforms), row.memberships > 0
    log_tries = jnp.minimum(visit.prior_log_odds + visit.likelihood.ceilings, 0.0)
    is_tried = visit.shared & (is_member | (jnp.log(uniforms) < log_tries))
    thresholds = jnp.log(uniforms) - jnp.where(is_member, log_tries, 0.0)

    def advance(carry: tuple[Row, Array]) -> tuple[Row, Array]:
        # Most flips are rejected, and searching for the next accepted one writes nothing.
        row, start = carry
        slot = masks.first(is_tried, lambda x: thresholds[x] < toggled(row, visit, x)[1], start)
        flipped = jax.lax.cond(slot < capacity, lambda: toggled(row, visit, slot)[0], lambda: row)
        return flipped, slot + 1

    start = (row, jnp.zeros((), int))
    end = jax.lax.while_loop(lambda carry: carry[1] < capacity, advance, start)[0]
    return end, tally(end.memberships != row.memberships, is_tried)


MOVE = RowMove(step, lambda capacity: capacity)
