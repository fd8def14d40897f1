"""Each node's partners, listed one node after another and read a vector at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.gibbs.indexing import below, get, window

CHUNK = 16


class Chunk(NamedTuple):
    """Up to `CHUNK` of one node's partners."""

    offset: Array
    """How many of the node's partners come before these."""
    nodes: Array
    valid: Array
    values: Any


class Partners(NamedTuple):
    starts: Array
    nodes: Array
    values: Array | None = None

    @classmethod
    def of(cls, pairs: Any, num_nodes: int, values: Any = None) -> Partners:
        """From rows (node, partner), NumPy's or JAX's. Rows of ``num_nodes`` are padding."""
        xp = pairs.__array_namespace__()
        order = xp.argsort(pairs[:, 0], stable=True)
        starts = xp.searchsorted(pairs[order, 0], xp.arange(num_nodes + 1, dtype=pairs.dtype))
        values = None if values is None else xp.pad(values[order], (0, CHUNK))
        return cls(starts, xp.pad(pairs[order, 1] % num_nodes, (0, CHUNK)), values)

    def span(self, node: Array) -> tuple[Array, Array]:
        """Where the node's partners start, and how many there are."""
        start = get(self.starts, node)
        return start, get(self.starts, node + 1) - start

    def fold[Carry](
        self, node: Array, body: Callable[[Chunk, Carry], Carry], carry: Carry
    ) -> Carry:
        """Apply ``body(chunk, carry)`` to the node's partners."""
        start, degree = self.span(node)

        def advance(state: tuple[Array, Carry]) -> tuple[Array, Carry]:
            offset = state[0]
            nodes = window(self.nodes, (CHUNK,), start + offset)
            values = None if self.values is None else window(self.values, (CHUNK,), start + offset)
            chunk = Chunk(offset, nodes, offset + jnp.arange(CHUNK) < degree, values)
            return offset + CHUNK, body(chunk, state[1])

        first = (jnp.zeros((), int), carry)
        return jax.lax.while_loop(lambda state: state[0] < degree, xla.sealed(advance), first)[1]

    def choose(self, node: Array, uniform: Array, otherwise: Array) -> Array:
        """A uniformly chosen partner, if the node has any."""
        start, degree = self.span(node)
        return jnp.where(degree > 0, get(self.nodes, start + below(uniform, degree)), otherwise)
