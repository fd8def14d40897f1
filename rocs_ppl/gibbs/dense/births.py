"""Open a cluster that holds only the visited node, or close one."""

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel import buffet
from rocs_ppl.gibbs.dense.masks import choose
from rocs_ppl.gibbs.dense.visit import Row, RowMove, Visit, toggled
from rocs_ppl.gibbs.move import decide, tally


def step(uniforms: Array, row: Row, visit: Visit) -> tuple[Row, Array]:
    """Propose a birth or a death, each with probability one half.

    Free slots hold weights drawn from their prior, so a birth needs no proposal for them.
    """
    birth = uniforms[0] < 0.5
    own = ~visit.shared & (row.memberships > 0)
    free = ~visit.shared & ~own
    candidates = jnp.where(birth, free, own)
    proposal, log_ratio = toggled(row, visit, choose(candidates, uniforms[1]))
    # A birth picks among the slots that are free before it, a death among those owned before it.
    num_free, num_own = free.sum() + ~birth, own.sum() + birth
    log_odds = buffet.opening_log_odds(visit.alpha, num_free) + jnp.log(num_free / num_own)
    log_ratio = jnp.where(
        candidates.any(), log_ratio + jnp.where(birth, 1, -1) * log_odds, -jnp.inf
    )
    row, accepted = decide(uniforms[2], log_ratio, proposal, row)
    return row, tally(accepted, candidates.any())


MOVE = RowMove(step, lambda _: 3)
