"""The sampler's random numbers: JAX's Philox, with each draw computed once.

On a CPU the default generator is a loop of a dozen kernels for every draw. Philox is one kernel,
but without a barrier XLA copies it into each operation that reads the draw.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.random import define_prng_impl
from jax.random import key_data, wrap_key_data

_PHILOX = "philox4x32"


def adopted(key: Array) -> Array:
    """A key of this generator, from the bits of any other."""
    return wrap_key_data(key_data(key)[:2], impl=_GENERATOR)


def _bits(data: Array, width: int, shape: tuple[int, ...]) -> Array:
    bits = jax.random.bits(wrap_key_data(data, impl=_PHILOX), shape, jnp.dtype(f"uint{width}"))
    return jax.lax.optimization_barrier(bits)


def _fold_in(data: Array, number: int) -> Array:
    key = jax.random.fold_in(wrap_key_data(data, impl=_PHILOX), number)
    return jax.lax.optimization_barrier(key_data(key))


_GENERATOR = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: key_data(jax.random.key(seed, impl=_PHILOX)),
    split=lambda data, shape: _bits(data, 32, (*shape, 2)),
    random_bits=_bits,
    fold_in=_fold_in,
    name="rocs_ppl philox",
)
