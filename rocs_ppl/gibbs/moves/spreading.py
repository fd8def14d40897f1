"""Stretch the degree effects together with their scale.

Where degrees are even, the data say little about any one effect. The effects then hold the scale
in place and the scale holds them, so that moves on either alone hardly get anywhere.
"""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.indexing import below
from rocs_ppl.gibbs.move import Info, decide, log_prior, tally
from rocs_ppl.gibbs.target import Target

_SHORTEST, _LONGEST = 0.1, 1.5
# Beyond this, degrees are not even, and a sum of rates can lose all its digits when stretched.
_LARGEST_EFFECT = 2.5


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """For one role at random. The effects' prior and the Jacobian of their stretch cancel."""
    design, uniforms = target.design, jax.random.uniform(key, (4,))
    jump = (2 * uniforms[0] - 1) * _SHORTEST * (_LONGEST / _SHORTEST) ** uniforms[1]
    jumps = jump * (jnp.arange(len(design.roles)) == below(uniforms[2], len(design.roles)))

    def stretched(share: Array) -> Parameters:
        moved = params
        for role, (sites, factor) in enumerate(
            zip(design.roles, jnp.exp(share * jumps), strict=True)
        ):
            moved = moved.with_effects([role], [factor * params.effects[role]])
            moved = moved.with_hyper(sites.effect_scale, factor * params.hyper[sites.effect_scale])
        return moved

    def log_density(share: Array) -> Array:
        moved, names = stretched(share), [role.effect_scale for role in design.roles]
        priors = sum(log_prior(design.learned[name], moved.hyper[name]) for name in names)
        is_even = jnp.abs(jnp.concatenate(moved.effects)).max() < _LARGEST_EFFECT
        # NaN refuses the move from either end.
        return jnp.where(is_even, target.engine.structure_log_lik(moved, design) + priors, jnp.nan)

    before, after = jax.lax.map(log_density, jnp.array([0.0, 1.0]))
    params, accepted = decide(uniforms[3], after - before + jump, stretched(jnp.ones(())), params)
    return params, Info({"spreading": tally(accepted)})
