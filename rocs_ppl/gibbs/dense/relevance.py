"""Switch a node between the cluster structure and the noise."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.links import noise_log_likelihood
from rocs_ppl.gibbs.dense import masks
from rocs_ppl.gibbs.dense.visit import Row, RowMove, Visit
from rocs_ppl.gibbs.move import decide, tally

JOINT_SHARE = 0.05
"""The share of visits that also redraw the memberships, which costs as much as all the flips."""


def step(uniforms: Array, row: Row, visit: Visit) -> tuple[Row, Array]:
    """Propose the other value of R_n. ``uniforms`` has two numbers, then one for each slot."""
    noise = noise_log_likelihood(visit.noise_rate, *visit.likelihood.counts)
    switched, correction = jax.lax.cond(
        uniforms[0] < JOINT_SHARE,
        lambda: _redrawn(uniforms[2:], row, visit),
        lambda: (row, jnp.zeros(())),
    )
    log_lik = jnp.where(row.relevant > 0, row.fit.log_lik, switched.fit.log_lik)
    log_odds = jax.scipy.special.logit(visit.relevance_rate) + log_lik - noise + correction
    proposal = switched._replace(relevant=1 - row.relevant)
    row, accepted = decide(uniforms[1], (1 - 2 * row.relevant) * log_odds, proposal, row)
    return row, tally(accepted)


MOVE = RowMove(step, lambda capacity: 2 + capacity)


def _redrawn(uniforms: Array, row: Row, visit: Visit) -> tuple[Row, Array]:
    """New shared memberships, with log(prior / proposal) of those on the relevant side.

    A node that becomes noise draws them from the prior. One that becomes relevant weighs each
    cluster by the likelihood of joining it alone.
    """
    likelihood = visit.likelihood
    bare = likelihood.evaluate(row.memberships * ~visit.shared, row.effects)
    joined = masks.where(
        visit.shared, lambda slot: likelihood.toggle(bare, slot, jnp.ones(()), False).log_lik, 0.0
    )
    informed = visit.prior_log_odds + joined - bare.log_lik
    drawn = uniforms < jax.nn.sigmoid(jnp.where(row.relevant > 0, visit.prior_log_odds, informed))
    memberships = jnp.where(visit.shared, drawn, row.memberships)
    signs = 2 * jnp.where(row.relevant > 0, row.memberships, memberships) - 1
    log_ratios = jax.nn.softplus(-signs * informed) - jax.nn.softplus(-signs * visit.prior_log_odds)
    fit = likelihood.evaluate(memberships, row.effects)
    correction = jnp.where(visit.shared, log_ratios, 0.0).sum()
    return row._replace(memberships=memberships, fit=fit), correction
