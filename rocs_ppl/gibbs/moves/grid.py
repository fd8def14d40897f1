"""Redraw one scalar from its conditional, under any prior."""

from collections.abc import Callable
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


def redraw(
    uniforms: Array, value: Array, prior: dist.Distribution, conditional: Conditional
) -> Array:
    """Gibbs sampling on a grid through the current value, on the unconstrained scale.

    The current value takes a uniformly random place in the grid, so every point of the grid would
    have produced the same grid with the same probability. It stays if no score is finite.
    """
    transform = dist.biject_to(prior.support)
    spacing = 0.5 * 4 ** (uniforms[0] - 0.5) / jnp.sqrt(conditional.num_observations + 1)
    steps = jnp.arange(_GRID_SIZE) - jnp.floor(uniforms[1] * _GRID_SIZE)
    points = transform.inv(value) + spacing * steps
    values = jnp.where(steps == 0, value, transform(points))
    scores = prior.log_prob(values) + transform.log_abs_det_jacobian(points, values)
    scores += jax.vmap(conditional.log_ratio)(values)
    is_finite, gumbel = jnp.isfinite(scores), -jnp.log(-jnp.log(uniforms[2:]))
    chosen = values[jnp.argmax(jnp.where(is_finite, scores + gumbel, -jnp.inf))]
    return jnp.where(is_finite.any(), chosen, value)
