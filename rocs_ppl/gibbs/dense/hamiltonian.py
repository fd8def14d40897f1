"""Hamiltonian Monte Carlo on the weights, intercept, degree effects and coefficients."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from rocs_ppl.blockmodel.design import coefficient_sites
from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.weights import WeightPrior, mirrored
from rocs_ppl.gibbs.dense.predictors import all_predictors
from rocs_ppl.gibbs.move import Info, decide, log_prior, tally
from rocs_ppl.gibbs.slots import bound_weights
from rocs_ppl.gibbs.target import Target


class _Point(NamedTuple):
    """A value for each coordinate."""

    weights: Array
    effects: tuple[Array, ...]
    scalars: dict[str, Array]


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """One trajectory. It reports its acceptance probability, which tunes the step size."""
    space = _Space(params, target)
    start, scales = space.start, space.scales()
    # Steps are cheap beside the node scan in a small network, and not in a large one.
    num_steps = min(max(round(500 / space.outcomes.size**0.5), 3), 10)
    noise = jax.random.normal(key, (len(start) + 2,))
    uniforms = jax.scipy.special.ndtr(noise[:2])
    momentum = noise[2:] * (scales > 0)
    strides = scales * target.step_size * (0.7 + 0.6 * uniforms[0])

    def leapfrog(index: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        # Kick, then drift. The first and last kicks are halves, and also measure the energy.
        position, momentum, gain = carry
        moved = space.unpacked(position)
        predictors = all_predictors(moved, target.engine.covariates)
        prior, gradient = jax.value_and_grad(space.log_prior)(position)
        gradient += space.likelihood_gradient(moved, predictors)
        last = index == num_steps
        end = last | (index == 0)
        density = jax.lax.cond(end, lambda: prior + space.log_lik(predictors), lambda: 0.0)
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

    def __init__(self, params: Parameters, target: Target) -> None:
        self.params, self.design, self.engine = params, target.design, target.engine
        self.outcomes = self.engine.structure_outcomes(params)
        self.prior = WeightPrior.of(self.design, params.hyper, len(params.weights))
        self.moving = bound_weights(params, self.design) & self.prior.in_use(params.weights)
        self.covariates = {
            name: self.engine.covariates[index]
            for index, name in enumerate(coefficient_sites(self.design.learned))
        }
        names = [name for name in ("intercept", *self.covariates) if name in self.design.learned]
        scalars = {name: params.scalars[name] for name in names}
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

    def log_lik(self, predictors: Array) -> Array:
        return (
            self.engine.share * self.design.family.log_lik(self.outcomes, predictors).sum(1).sum()
        )

    def likelihood_gradient(self, moved: Parameters, predictors: Array) -> Array:
        residuals = self.design.family.residuals(self.outcomes, predictors)
        sources, targets = (moved.sides[end].memberships for end in (0, -1))
        sums = residuals @ jnp.column_stack([targets, jnp.ones(len(targets))])
        weights, by_source = sources.T @ sums[:, :-1], sums[:, -1]
        if self.prior.is_positive:
            weights *= moved.weights
        scalars = {name: (residuals * x).sum(1).sum() for name, x in self.covariates.items()}
        if "intercept" in self.design.learned:
            scalars["intercept"] = by_source.sum()
        if self.design.kind == "undirected":
            point = _Point(weights * (2 - jnp.eye(len(weights))), (2 * by_source,), scalars)
        else:
            point = _Point(weights, (by_source, residuals.sum(0)), scalars)
        return self.engine.share * ravel_pytree(point)[0]

    def scales(self) -> Array:
        """A guess at each coordinate's conditional spread; zero for those that stay put.

        It reads counts of links and pairs but no moving variable, as invariance needs.
        """
        params, share, slab = self.params, self.engine.share, self.prior.slab
        both = jnp.stack([(self.outcomes > 0).astype(float), jnp.abs(self.outcomes)])
        blocks = _information(params.sides[0].memberships.T @ (both @ params.sides[-1].memberships))
        blocks *= jnp.where(jnp.eye(len(blocks), dtype=bool), share, 1.0)
        if self.prior.is_positive:
            blocks *= jnp.exp(2 * slab.loc)
        by_role = both.sum(2), both.sum(1)
        effects = [jnp.zeros_like(values) for values in params.effects]
        for role, prior in enumerate(effect_priors(self.design, params.hyper)):
            effects[role] = (_information(by_role[role]) + prior.precision) ** -0.5
        counts = {name: (both * x**2).sum((1, 2)) for name, x in self.covariates.items()}
        if "intercept" in self.design.learned:
            counts["intercept"] = by_role[0].sum(1)
        scalars = {name: (share * _information(x) + 1) ** -0.5 for name, x in counts.items()}
        weights = self.moving * (blocks + slab.scale**-2) ** -0.5
        return ravel_pytree(_Point(weights, tuple(effects), scalars))[0]


def _information(counts: Array) -> Array:
    links, pairs = counts
    return pairs * (links + 0.5) * (pairs - links + 0.5) / (pairs + 1) ** 2
