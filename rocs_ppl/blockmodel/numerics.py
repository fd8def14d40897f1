"""Sums of logarithms, which are most of a sampler's arithmetic, and sums of very many terms."""

import jax
import jax.numpy as jnp
from jax import Array

_FACTORS_PER_LOG = 4
_BLOCK = 1024


def log_product(factors: Array) -> Array:
    """The sum of logarithms along the last axis. Any four factors must have a finite product."""
    if factors.shape[-1] % _FACTORS_PER_LOG == 0:
        first, second, third, fourth = jnp.split(factors, _FACTORS_PER_LOG, axis=-1)
        factors = (first * second) * (third * fourth)
    return jnp.log(factors).sum(-1)


def long_sum(values: Array) -> Array:
    """A sum in two stages, since a million single-precision terms added in turn lose digits."""
    if len(values) <= _BLOCK:
        return values.sum()
    blocks = jnp.pad(values, (0, -len(values) % _BLOCK)).reshape(-1, _BLOCK)
    return jax.lax.optimization_barrier(blocks.sum(1)).sum()
