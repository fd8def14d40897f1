"""Reads and writes at positions known to be valid, which spares inner loops the checks."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array


def get(array: Any, *index: Any) -> Array:
    """``array[index]``."""
    return array.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def window(array: Any, shape: tuple[int, ...], *start: Any) -> Array:
    """A block of this shape, along the last axes."""
    sizes = (1,) * (array.ndim - len(shape)) + shape
    block = jax.lax.dynamic_slice(array, _whole(start), sizes, allow_negative_indices=False)
    return block.reshape(shape)


def put(array: Array, value: Any, *index: Any) -> Array:
    """Write a value, or a block of values that starts at ``index``, in place."""
    block = jnp.array(value, array.dtype, ndmin=array.ndim)
    start = _whole(index + (0,) * (array.ndim - len(index)))
    return jax.lax.dynamic_update_slice(array, block, start, allow_negative_indices=False)


def add(array: Array, value: Any, *index: Any) -> Array:
    """Add to one element, or to one row, in place."""
    return put(array, get(array, *index) + value, *index)


def below(uniform: Array, count: Any) -> Array:
    """A uniformly chosen whole number below ``count``."""
    return (uniform * count).astype(int)


def _whole(index: tuple[Any, ...]) -> list[Array]:
    return [jnp.asarray(position, int) for position in index]
