"""Raise all the degree effects of a role, and lower the intercept so that no probability changes.

Only the priors tell such states apart, and moves that hold either part still cross them slowly.
"""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.weights import groups
from rocs_ppl.gibbs.move import Info, decide, log_prior, tally
from rocs_ppl.gibbs.target import Target

_STRIDE = 4.0


def step(
    key: Array, params: Parameters, target: Target, with_weights: bool = False
) -> tuple[Parameters, Info]:
    """Weights that the effects multiply shrink too, and the mean of their logarithms with them."""
    design, info = target.design, Info()
    means = sorted({group.mean for group in groups(design) if with_weights})
    lowered = ["intercept", *means]
    if not all(name in design.learned for name in lowered):
        return params, info
    uniforms = jax.random.uniform(key, (2, 2))
    for role, prior in enumerate(effect_priors(design, params.hyper)):
        effects, scalars = params.effects[role], params.scalars
        rise = _STRIDE * (2 * uniforms[role, 0] - 1) * prior.scale / len(effects) ** 0.5
        fall = 2 * rise if design.kind == "undirected" else rise
        raised = effects + rise * target.is_real(params, role)
        proposal = params.with_effects([role], [raised])
        proposal = proposal.with_scalars({name: scalars[name] - fall for name in lowered})
        if means:
            proposal = proposal._replace(weights=params.weights * jnp.exp(-fall))
        log_ratio = long_sum(prior.log_kernel(raised) - prior.log_kernel(effects))
        for name in lowered:
            values = jnp.stack([scalars[name], scalars[name] - fall])
            log_ratio += jnp.diff(log_prior(design.learned[name], values))[0]
        params, accepted = decide(uniforms[role, 1], log_ratio, proposal, params)
        info = info.merged(Info({"centring": tally(accepted)}))
    return params, info
