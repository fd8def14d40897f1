"""A matrix with a vector, for inner loops. There a small `@` takes one term at a time."""

import jax.numpy as jnp
from jax import Array


def times(matrix: Array, vector: Array) -> Array:
    return jnp.sum(matrix * vector, axis=1)
