"""Exchange one of a node's memberships for another, where either flip alone would be refused."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.gibbs.dense import masks
from rocs_ppl.gibbs.dense.visit import Row, RowMove, Visit, toggled
from rocs_ppl.gibbs.move import tally

SHARE = 0.2
"""The share of visits that make the move, which costs as much as all the flips."""


def step(uniforms: Array, row: Row, visit: Visit) -> tuple[Row, Array]:
    """Take a random shared membership away, and draw where it goes from its conditional."""
    eligible = visit.shared & (visit.likelihood.ceilings > 0)
    inside = eligible & (row.memberships > 0)

    def swapped() -> Row:
        left = toggled(row, visit, masks.choose(inside, uniforms[1]))[0]
        outside = eligible & (left.memberships == 0)
        log_odds = masks.where(outside, lambda slot: toggled(left, visit, slot)[1], -jnp.inf)
        chosen = masks.choose(jnp.exp(log_odds - log_odds.max()), uniforms[2])
        joined = toggled(left, visit, chosen)[0]
        # Without the cluster the data can be too unlikely for floating point.
        return jax.lax.cond(jnp.isfinite(log_odds.max()), lambda: joined, lambda: row)

    is_tried = (uniforms[0] < SHARE) & inside.any()
    new = jax.lax.cond(is_tried, swapped, lambda: row)
    return new, tally(jnp.any(new.memberships != row.memberships), is_tried)


MOVE = RowMove(step, lambda _: 3)
