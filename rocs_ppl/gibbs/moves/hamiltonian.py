"""Hamiltonian Monte Carlo on the weights, degree effects and the scalars of the likelihood."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from rocs_ppl.blockmodel.design import coefficient_sites
from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.weights import WeightPrior, mirrored
from rocs_ppl.gibbs.move import Info, decide, log_prior, tally
from rocs_ppl.gibbs.outcomes import Outcomes
from rocs_ppl.gibbs.slots import bound_weights
from rocs_ppl.gibbs.target import Target


class _Point(NamedTuple):
    """A value for each coordinate."""

    weights: Array
    effects: tuple[Array, ...]
    scalars: dict[str, Array]


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """One trajectory. It reports its acceptance probability, which tunes the step size."""
    space = _Space(outcomes := target.engine.structure(params, target.design))
    start, scales, num_steps = space.start, space.scales(target), outcomes.num_steps
    noise = jax.random.normal(key, (len(start) + 2,))
    uniforms = jax.scipy.special.ndtr(noise[:2])
    momentum = noise[2:] * (scales > 0)
    strides = scales * target.step_size * (0.7 + 0.6 * uniforms[0])

    def leapfrog(index: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        # Kick, then drift. The first and last kicks are halves, and also measure the energy.
        position, momentum, gain = carry
        moved = space.unpacked(position)
        predictors = outcomes.predictors(moved)
        prior, gradient = jax.value_and_grad(space.log_prior)(position)
        gradient += space.likelihood_gradient(moved, predictors)
        last = index == num_steps
        end = last | (index == 0)
        density = jax.lax.cond(
            end, lambda: prior + outcomes.log_lik(predictors, moved.hyper), lambda: 0.0
        )
        momentum += jnp.where(end, 0.5, 1.0) * strides * gradient
        return (
            position + jnp.where(last, 0.0, strides * momentum),
            momentum,
            gain + jnp.where(last, density, -density),
        )

    end, final_momentum, gain = jax.lax.fori_loop(
        0, num_steps + 1, leapfrog, (start, momentum, jnp.zeros(()))
    )
    log_ratio = gain + jnp.sum(momentum**2 - final_momentum**2) / 2
    acceptance = jnp.nan_to_num(jnp.exp(jnp.minimum(log_ratio, 0.0)))
    params, _ = decide(uniforms[1], log_ratio, space.unpacked(end), params)
    return params, Info({"hamiltonian": tally(acceptance)})


class _Space:
    """The moving variables as one vector, and their conditional."""

    def __init__(self, outcomes: Outcomes) -> None:
        params, given = outcomes.params, outcomes.covariates
        self.outcomes, self.params, self.design = outcomes, params, outcomes.design
        self.prior = WeightPrior.of(self.design, params.hyper, len(params.weights))
        self.moving = bound_weights(params, self.design) & self.prior.in_use(params.weights)
        sites = zip(coefficient_sites(params.hyper), () if given is None else given, strict=True)
        terms: dict[str, Any] = {"intercept": 1.0, **dict(sites)}
        self.factors = {k: x for k, x in terms.items() if k in self.design.learned}
        """What multiplies each scalar that is a term of the predictor."""
        names = {*self.factors, "reciprocity"} & self.design.learned.keys()
        scalars = {name: params.scalars[name] for name in sorted(names)}
        first = _Point(self.prior.positions(params.weights), params.effects, scalars)
        self.start, self.unravel = ravel_pytree(first)

    def unpacked(self, position: Array) -> Parameters:
        point = self.unravel(position)
        weights = jnp.where(self.moving, self.prior.values(point.weights), self.params.weights)
        moved = self.params._replace(weights=mirrored(self.design, weights), effects=point.effects)
        return moved.with_scalars(point.scalars)

    def log_prior(self, position: Array) -> Array:
        point = self.unravel(position)
        standardised = (point.weights - self.prior.slab.loc) / self.prior.slab.scale
        total = -jnp.sum(self.moving * standardised**2) / 2
        for name, value in point.scalars.items():
            total += log_prior(self.design.learned[name], value)
        priors = effect_priors(self.design, self.params.hyper)
        for prior, values in zip(priors, point.effects, strict=False):
            total += prior.log_kernel(values).sum()
        return total

    def likelihood_gradient(self, moved: Parameters, predictors: Array) -> Array:
        outcomes = self.outcomes
        scalars: dict[str, Array] = {}
        if "reciprocity" in moved.hyper:
            own = {"reciprocity": moved.hyper["reciprocity"]}
            residuals, slopes = jax.grad(outcomes.log_lik, (0, 1))(predictors, own)
            scalars = slopes if "reciprocity" in self.design.learned else {}
        else:
            residuals = self.design.family.residuals(outcomes.values, predictors)
        scalars |= {name: outcomes.total(residuals * x) for name, x in self.factors.items()}
        weights, effects = outcomes.sums(residuals)
        weights *= moved.weights if self.prior.is_positive else 1.0
        return ravel_pytree(_Point(weights, effects, scalars))[0]

    def scales(self, target: Target) -> Array:
        """A guess at each coordinate's conditional spread; zero for those that stay put.

        It reads counts of links and pairs but no moving variable, as invariance needs.
        """
        outcomes, slab, values = self.outcomes, self.prior.slab, self.outcomes.values
        both = jnp.stack([1.0 * (values > 0), jnp.abs(values)])
        blocks, by_role = jax.tree.map(_information, jax.lax.map(outcomes.sums, both))
        blocks *= jnp.exp(2 * slab.loc) if self.prior.is_positive else 1.0
        effects = [jnp.zeros_like(own) for own in self.params.effects]
        for role, prior in enumerate(effect_priors(self.design, self.params.hyper)):
            is_real = target.is_real(self.params, role)
            effects[role] = is_real * (by_role[role] + prior.precision) ** -0.5
        scalars = {
            name: (_information(jax.vmap(outcomes.total)(both * x**2)) + 1) ** -0.5
            for name, x in self.factors.items()
        }
        if "reciprocity" in self.design.learned:  # as for the odds ratio of a table of counts
            back = outcomes.reverse(values)
            cells = (jnp.sum((values * back != 0) & (values + back == x)) for x in (-2, 0, 2))
            scalars["reciprocity"] = sum(2 / (count + 6) for count in cells) ** 0.5
        weights = self.moving * (blocks + slab.scale**-2) ** -0.5
        return ravel_pytree(_Point(weights, tuple(effects), scalars))[0]


def _information(counts: Array) -> Array:
    links, pairs = counts
    return pairs * (links + 0.5) * (pairs - links + 0.5) / (pairs + 1) ** 2
