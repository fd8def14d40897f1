"""Redraw the scalars that govern the weights, the degree effects, relevance and noise."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.effects import EffectPrior, effect_priors
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.weights import Group, WeightPrior, groups
from rocs_ppl.gibbs.move import Info
from rocs_ppl.gibbs.moves import grid
from rocs_ppl.gibbs.moves.grid import Conditional
from rocs_ppl.gibbs.slots import bound_weights
from rocs_ppl.gibbs.target import Target

Hyper = dict[str, Array]


class _Entries(NamedTuple):
    """All that the bound entries of a group say about its scalars."""

    bound: Array
    in_use: Array
    mean: Array
    spread: Array
    """The sum of squares about the mean."""


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Move each learned scalar, with the weights of free slots integrated out."""
    learned, found = target.design.learned, conditionals(params, target)
    names = [name for name in found if name in learned]
    uniforms = jax.random.uniform(key, (len(names), grid.NUM_UNIFORMS))
    # Only the mean and the scale of a group of weights depend on each other.
    means = [name for name in names if any(name == x.mean for x in groups(target.design))]
    others = [name for name in names if name not in means]
    for batch, own in (means, uniforms[: len(means)]), (others, uniforms[len(means) :]):
        scalars = [grid.Scalar(params.hyper[x], learned[x], found[x](params.hyper)) for x in batch]
        if scalars:
            params = params.with_scalars(dict(zip(batch, grid.redraw(own, scalars), strict=True)))
    return params, Info()


def conditionals(params: Parameters, target: Target) -> dict[str, Callable[[Hyper], Conditional]]:
    """By scalar, its conditional as a function of the scalars' latest values."""
    design, entries = target.design, _entries(params, target)
    found: dict[str, Any] = {}
    for group, own in entries.items():
        found |= {name: partial(_slab, name, entries) for name in (group.mean, group.scale)}
        found[group.share] = partial(_coin, group.share, own.in_use, own.bound)
    for side, sites in enumerate(design.sides):
        heads, tosses = params.sides[side].relevant.sum(), target.size(params, side)
        found[sites.relevance_rate] = partial(_coin, sites.relevance_rate, heads, tosses)
    for role, prior in enumerate(effect_priors(design, params.hyper)):
        effects = params.effects[role], target.size(params, role)
        found[design.roles[role].effect_scale] = partial(_effects, prior, *effects)
    if design.has_relevance:
        found["noise_rate"] = partial(_coin, "noise_rate", *target.engine.noise_counts(params))
    return found


def _entries(params: Parameters, target: Target) -> dict[Group, _Entries]:
    prior = WeightPrior.of(target.design, params.hyper, len(params.weights))
    parts = bound_weights(params, target.design), prior.in_use(params.weights)
    bound, in_use, positions = *parts, prior.positions(params.weights)

    def summary(bound: Array, in_use: Array, positions: Array) -> _Entries:
        counted = (bound & in_use).ravel().astype(float)
        mean = long_sum(counted * positions.ravel()) / jnp.maximum(counted.sum(), 1)
        spread = long_sum(counted * (positions.ravel() - mean) ** 2)
        return _Entries(bound.sum(dtype=float), counted.sum(), mean, spread)

    within, between = groups(target.design)
    if within == between or target.design.diagonal:
        return {within: summary(bound, in_use, positions)}
    return {
        within: summary(*map(jnp.diag, (bound, in_use, positions))),
        between: summary(bound & ~jnp.eye(len(bound), dtype=bool), in_use, positions),
    }


def _slab(name: str, entries: dict[Group, _Entries], hyper: Hyper) -> Conditional:
    governed = {group: own for group, own in entries.items() if name in group}

    def log_density(hyper: Hyper) -> Array:
        total = jnp.zeros(())
        for group, own in governed.items():
            mean, scale = hyper.get(group.mean, 0.0), hyper[group.scale]
            squares = own.spread + own.in_use * (own.mean - mean) ** 2
            total -= own.in_use * jnp.log(scale) + squares / (2 * scale**2)
        return total

    count = sum(own.in_use for own in governed.values())
    return Conditional(lambda value: log_density(hyper | {name: value}) - log_density(hyper), count)


def _coin(name: str, heads: Array, tosses: Any, hyper: Hyper) -> Conditional:
    rate, tails = hyper[name], tosses - heads

    def log_ratio(value: Array) -> Array:
        rise = value - rate
        return heads * jnp.log1p(rise / rate) + tails * jnp.log1p(-rise / (1 - rate))

    return Conditional(log_ratio, heads * tails / jnp.maximum(tosses, 1))


def _effects(prior: EffectPrior, values: Array, count: Any, hyper: Hyper) -> Conditional:
    before = prior.log_kernel(values)

    def log_ratio(scale: Array) -> Array:
        changes = prior._replace(scale=scale).log_kernel(values) - before
        return long_sum(changes) - count * jnp.log1p((scale - prior.scale) / prior.scale)

    return Conditional(log_ratio, count)
