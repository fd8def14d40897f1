"""Sums of logarithms, which are most of a sampler's arithmetic, and sums of very many terms."""

import jax
import jax.numpy as jnp
from jax import Array

_FACTORS_PER_LOG = 4
_BLOCK = 1024
_ROUNDINGS = 8


def log_product(factors: Array) -> Array:
    """The sum of logarithms along the last axis. Any four factors must have a finite product."""
    if factors.shape[-1] % _FACTORS_PER_LOG == 0:
        first, second, third, fourth = jnp.split(factors, _FACTORS_PER_LOG, axis=-1)
        factors = (first * second) * (third * fourth)
    return jnp.log(factors).sum(-1)


def log_beta(a: Array, b: Array) -> Array:
    """Stirling's series from three steps up: within 1e-6, at a fraction of `betaln`'s cost."""

    def rest(x: Array) -> Array:
        square = 1 / (x + 3) ** 2
        return (1 / 12 - square * (1 / 360 - square / 1260)) / (x + 3)

    total = a + b
    steps = (total / a) * ((total + 1) / (a + 1)) * ((total + 2) / (a + 2)) / (b + 1) / (b + 2)
    leading = (a + 2.5) * jnp.log1p(b / (a + 3)) + (b + 2.5) * jnp.log1p(a / (b + 3))
    powers = jnp.log(steps * (total + 3) ** 2 * jnp.sqrt(2 * jnp.pi * (total + 3)) / b)
    return powers - leading - 3 + rest(a) + rest(b) - rest(total)


def remainder(whole: Array, part: Array) -> Array:
    """``whole - part`` of two sums, and exactly zero where only rounding is left."""
    rest = whole - part
    return jnp.where(rest > _ROUNDINGS * jnp.finfo(rest.dtype).eps * whole, rest, 0.0)


def long_sum(values: Array) -> Array:
    """A sum in two stages, since a million single-precision terms added in turn lose digits."""
    if len(values) <= _BLOCK:
        return values.sum()
    blocks = jnp.pad(values, (0, -len(values) % _BLOCK)).reshape(-1, _BLOCK)
    return jax.lax.optimization_barrier(blocks.sum(1)).sum()
