"""Move the scalars of one side's buffet: the sharpness of its similarity, and alpha."""

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.gibbs.move import Info, decide, tally
from rocs_ppl.gibbs.moves import grid
from rocs_ppl.gibbs.slots import occupied
from rocs_ppl.gibbs.target import Target


def step(key: Array, params: Parameters, target: Target, side: int) -> tuple[Parameters, Info]:
    """One move, because alpha needs the H that scoring a sharpness has just found."""
    design, sites, values = target.design, target.design.sides[side], params.sides[side]
    uniforms, info = jax.random.uniform(key, (grid.NUM_UNIFORMS + 3,)), Info()
    if values.arrival is None:
        concentration = Smoothing.of(params.hyper, sites).concentration
        totals = buffet.plain_totals(len(values.relevant), concentration)
    elif sites.sharpness in design.learned:
        params, totals, accepted = _sharpness(uniforms[:3], params, target, side)
        info = Info({"sharpness": tally(accepted)})
    else:
        totals = target.engine.buffet_terms(params, design, side).totals
    if sites.alpha not in design.learned:
        return params, info
    alpha, harmonic = params.hyper[sites.alpha], long_sum(target.is_real(params, side) / totals)
    count = occupied(params, side).sum()

    def log_ratio(value: Array) -> Array:
        rates = jnp.stack([value, alpha]) * harmonic
        after, before = buffet.log_normalizer(rates, design.max_clusters)
        return count * jnp.log(value / alpha) + before - after

    scalar = grid.Scalar(alpha, design.learned[sites.alpha], grid.Conditional(log_ratio, count))
    (alpha,) = grid.redraw(uniforms[None, 3:], [scalar])
    return params.with_hyper(sites.alpha, alpha), info


def sharpness_log_ratio(
    values: Array, params: Parameters, target: Target, side: int
) -> tuple[Array, Array]:
    """The change in the buffet's log density from one sharpness to a second, and T_n at both."""
    design, sites = target.design, target.design.sides[side]
    log_weights, totals = jax.lax.map(
        lambda x: target.engine.buffet_terms(params.with_hyper(sites.sharpness, x), design, side),
        values,
    )
    rates = params.hyper[sites.alpha] * jax.vmap(long_sum)(target.is_real(params, side) / totals)
    before, after = buffet.log_normalizer(rates, design.max_clusters)
    return long_sum(log_weights[1] - log_weights[0]) + before - after, totals


def _sharpness(
    uniforms: Array, params: Parameters, target: Target, side: int
) -> tuple[Parameters, Array, Array]:
    """A random walk on the unconstrained scale."""
    name = target.design.sides[side].sharpness
    prior, current = target.design.learned[name], params.hyper[name]
    transform = dist.biject_to(prior.support)
    # The posterior is narrow when the similarity is informative and wide when it is not.
    shortest = min(0.07, 2 / len(params.sides[side].relevant) ** 0.5)
    jump = (2 * uniforms[0] - 1) * shortest * (1.4 / shortest) ** uniforms[1]
    points = transform.inv(current) + jnp.array([0.0, jump])
    values = transform(points).at[0].set(current)
    log_ratio, totals = sharpness_log_ratio(values, params, target, side)
    log_priors = prior.log_prob(values) + transform.log_abs_det_jacobian(points, values)
    chosen, accepted = decide(uniforms[2], log_ratio + log_priors[1] - log_priors[0], 1, 0)
    return params.with_hyper(name, values[chosen]), totals[chosen], accepted
