"""Work on the few places that a mask marks.

One chain visits them in turn and skips the rest. A batch of chains would wait for its slowest
member at every step, so it does all places at once. Both forms give the same result.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.gibbs.batch import is_batched
from rocs_ppl.gibbs.indexing import add, get, put

type ByPlace = Callable[[Array], Array]


def where(mask: Array, function: ByPlace, otherwise: Array | float) -> Array:
    """A number for each place."""
    fill = jnp.asarray(otherwise, float)
    if is_batched.value:
        return jnp.where(mask, _everywhere(mask, function), fill)
    return jax.lax.map(
        lambda place: jax.lax.cond(mask[place], lambda: function(place), lambda: fill),
        jnp.arange(len(mask)),
    )


def first(mask: Array, holds: ByPlace, start: Array) -> Array:
    """The first place from ``start`` on where ``holds``, or else the length of the mask."""
    size = len(mask)
    if is_batched.value:
        places = jnp.arange(size)
        return jnp.where(mask & (places >= start) & _everywhere(mask, holds), places, size).min()

    def attempt(search: tuple[Array, Array]) -> tuple[Array, Array]:
        place = search[0]
        return place + 1, jax.lax.cond(mask[place], lambda: holds(place), lambda: jnp.array(False))

    after, is_found = jax.lax.while_loop(
        lambda search: (search[0] < size) & ~search[1], attempt, (start, jnp.array(False))
    )
    return after - is_found


def total(mask: Array, function: ByPlace) -> Array:
    """Of numbers."""
    if is_batched.value:
        return where(mask, function, 0.0).sum()
    return _for_each(mask, lambda place, so_far: so_far + function(place), jnp.zeros(()))


def add_to_rows(mask: Array, function: ByPlace, matrix: Array) -> Array:
    if is_batched.value:
        return matrix + mask[:, None] * _everywhere(mask, function)
    return _for_each(mask, lambda place, rows: add(rows, function(place), place), matrix)


def sum_of_rows(mask: Array, matrix: Array) -> Array:
    """For a short mask, which is searched anew for each row."""
    if is_batched.value:
        return jnp.sum(mask[:, None] * matrix, axis=0)
    numbers = mask * (1 + jnp.arange(len(mask)))

    def add_next(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        number, so_far = carry
        return jnp.max(numbers * (numbers < number)), so_far + get(matrix, number - 1)

    start = numbers.max(), jnp.zeros_like(matrix[0])
    return jax.lax.while_loop(lambda carry: carry[0] > 0, add_next, start)[1]


def choose(weights: Array, uniform: Array) -> Array:
    """A place drawn in proportion to ``weights``, which may be a mask; 0 if all are zero."""
    threshold = uniform * weights.sum()
    if is_batched.value:
        is_reached = (weights.cumsum() - weights <= threshold) & (weights > 0)
        return jnp.max(is_reached * jnp.arange(len(weights)))

    def count(place: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        seen, chosen = carry
        is_reached = (seen <= threshold) & (weights[place] > 0)
        return seen + weights[place], jnp.where(is_reached, place, chosen)

    return jax.lax.fori_loop(0, len(weights), count, (jnp.zeros(()), jnp.zeros((), int)))[1]


def places_of(mask: Array, loop: Any = xla.loop) -> tuple[Array, Array]:
    """The marked places, followed by others, and how many are marked."""
    if is_batched.value:
        return jnp.argsort(~mask), mask.sum()

    def note(place: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        return put(carry[0], place, carry[1]), carry[1] + get(mask, place)

    return loop(len(mask), note, (jnp.zeros(len(mask), int), jnp.zeros((), int)))


def _for_each(mask: Array, body: Callable[[Array, Array], Array], carry: Array) -> Array:
    places, count = places_of(mask, partial(xla.repeat, 0))
    return xla.repeat(0, count, lambda turn, carry: body(get(places, turn), carry), carry)


def _everywhere(mask: Array, function: ByPlace) -> Array:
    return jax.vmap(function)(jnp.arange(len(mask)))
