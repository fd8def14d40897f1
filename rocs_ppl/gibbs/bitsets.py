"""A node's memberships as bits, so that a few are found quickly among thousands of slots.

With W words a node, slot s is bit s // W of word s % W, which lets packing run along vectors.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl import xla
from rocs_ppl.gibbs.indexing import below, get

_BITS = 32


def pack(memberships: Array) -> Array:
    """Node by slot to node by word."""
    bits = jnp.pad(memberships.astype(bool), ((0, 0), (0, -memberships.shape[1] % _BITS)))
    planes = jnp.split(bits, _BITS, axis=1)
    return sum((plane.astype(jnp.uint32) << bit for bit, plane in enumerate(planes)), np.uint32(0))  # type: ignore[return-value]


def unpack(words: Array, capacity: int) -> Array:
    """The inverse of `pack`, as Booleans. It also takes a single node's words."""
    bits = (words[..., None, :] >> jnp.arange(_BITS, dtype=jnp.uint32)[:, None]) & 1
    return bits.astype(bool).reshape(*words.shape[:-1], -1)[..., :capacity]


def holds(words: Array, slot: Array, *nodes: Any) -> Array:
    """Whether the slot is in one node's words, or in those of ``nodes`` in a table of them."""
    word, mask = _locate(words, slot)
    return get(words, *nodes, word) & mask > 0


def toggled(words: Array, slot: Array) -> Array:
    word, mask = _locate(words, slot)
    return jnp.where(jnp.arange(len(words)) == word, words ^ mask, words)


def count(words: Array) -> Array:
    return jax.lax.population_count(words).astype(int).sum(-1)


def nth(words: Array, rank: Array) -> Array:
    """The slot that has ``rank`` set slots above it. It is negative if there is none."""
    return _highest(
        jax.lax.fori_loop(0, rank, lambda _, rest: toggled(rest, _highest(rest)), words)
    )


def any_of(words: Array, uniform: Array) -> Array:
    """The first slot set below a random one, going round; negative if none is set.

    Slots are not equally likely, as they are under `nth`, but one pass is enough.
    """
    length, places = len(words), jnp.arange(len(words))
    start = below(uniform, _BITS * length)
    word = _locate(words, start)[0]
    turns = ((start // length + (places < word)) % _BITS).astype(jnp.uint32)
    rotated = (words >> turns) | (words << ((_BITS - turns) % _BITS))
    found = _highest(rotated, jnp.where(places < word, places + length, places) - word)
    return jnp.where(found < 0, -1, (found + start) % (_BITS * length))


def fold[Carry](words: Array, body: Callable[[Array, Carry], Carry], carry: Carry) -> Carry:
    """Apply ``body(slot, carry)`` to each slot that is set."""

    def advance(_: Array, state: tuple[Array, Carry]) -> tuple[Array, Carry]:
        slot = _highest(state[0])
        return toggled(state[0], slot), body(slot, state[1])

    return xla.repeat(0, count(words), advance, (words, carry))[1]


def _highest(words: Array, places: Array | None = None) -> Array:
    bits = _BITS - 1 - jax.lax.clz(words).astype(int)
    return jnp.max(bits * len(words) + (jnp.arange(len(words)) if places is None else places))


def _locate(words: Array, slot: Array) -> tuple[Array, Array]:
    bit, word = divmod(jnp.asarray(slot, jnp.uint32), np.uint32(words.shape[-1]))
    return word.astype(int), np.uint32(1) << bit
