"""A matrix with a vector, for inner loops. There a small `@` takes one term at a time."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.gibbs.indexing import get


def times(matrix: Array, vector: Array) -> Array:
    return jnp.sum(matrix * vector, axis=1)


def sum_of_rows(matrix: Array, chosen: Array) -> Array:
    """Of the few rows that a mask marks."""
    numbers = chosen * (1 + jnp.arange(len(chosen)))

    def add_next(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        number, total = carry
        return jnp.max(numbers * (numbers < number)), total + get(matrix, number - 1)

    first = numbers.max(), jnp.zeros_like(matrix[0])
    return jax.lax.while_loop(lambda carry: carry[0] > 0, add_next, first)[1]
