"""Redraw scalars from their conditionals, under any prior."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

_GRID_SIZE = 16
NUM_UNIFORMS = _GRID_SIZE + 2


class Conditional(NamedTuple):
    log_ratio: Callable[[Array], Array]
    """How the log density of what a scalar governs changes, from its current value to another.

    Differences are taken term by term, since a total over many nodes has too few digits left.
    """
    num_observations: Any
    """About how many that amounts to. It must not depend on the scalar."""


class Scalar(NamedTuple):
    value: Array
    prior: dist.Distribution
    conditional: Conditional


def redraw(uniforms: Array, scalars: Sequence[Scalar]) -> Array:
    """Gibbs sampling on a grid through each current value, on the unconstrained scale.

    The scalars must be independent given the rest, and each takes a row of ``uniforms``. Its value
    takes a uniformly random place in the grid, so every point of the grid would have produced the
    same grid with the same probability. It stays if no score is finite.
    """
    current = jnp.array([x.value for x in scalars])
    counts = jnp.array([x.conditional.num_observations for x in scalars], float)
    spacing = 0.5 * 4 ** (uniforms[:, :1] - 0.5) / jnp.sqrt(counts[:, None] + 1)
    steps = jnp.arange(_GRID_SIZE) - jnp.floor(uniforms[:, 1:2] * _GRID_SIZE)
    grids = map(_scored, scalars, spacing * steps, strict=True)
    values, scores = map(jnp.stack, zip(*grids, strict=True))
    is_finite, gumbel = jnp.isfinite(scores), -jnp.log(-jnp.log(uniforms[:, 2:]))
    best = jnp.argmax(jnp.where(is_finite, scores + gumbel, -jnp.inf), axis=1)
    return jnp.where(is_finite.any(1), values[jnp.arange(len(best)), best], current)


def _scored(scalar: Scalar, offsets: Array) -> tuple[Array, Array]:
    value, prior, conditional = scalar
    transform = dist.biject_to(prior.support)
    points = transform.inv(value) + offsets
    values = jnp.where(offsets == 0, value, transform(points))
    scores = prior.log_prob(values) + transform.log_abs_det_jacobian(points, values)
    return values, scores + jax.vmap(conditional.log_ratio)(values)
