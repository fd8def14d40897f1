"""Memberships as lists, whose size does not follow the number of slots.

A node's row has its slots first, in any order, and then `NONE`. A signed integer type tells such
lists from a table of nodes by slots.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import sparse

from rocs_ppl import xla
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.indexing import below, get

NONE = -1


def are_lists(memberships: Any) -> bool:
    return memberships.dtype.kind == "i"


def width_for(length: float) -> int:
    """The first of 16, 32, 64, ... with room. Few widths mean few compilations."""
    return max(16, 1 << (int(np.ceil(length)) - 1).bit_length())


def from_table(table: Any, width: int = 1) -> Any:
    """On the host, from a dense table or a sparse one by rows. The lists are at least so wide."""
    (nodes, slots), size = table.nonzero(), table.shape[0]
    places = np.arange(len(nodes)) - np.searchsorted(nodes, nodes)
    lists = np.full((size, max(width, places.max(initial=0) + 1)), NONE, np.int32)
    lists[nodes, places] = slots
    return lists


def padded(lists: Any, width: int) -> Any:
    """On the host, with longer rows. Any axes may come before them."""
    extra = [(0, 0)] * (lists.ndim - 1) + [(0, width - lists.shape[-1])]
    return np.pad(lists, extra, constant_values=NONE)


def to_sparse(lists: np.ndarray, capacity: int) -> sparse.csr_array:
    """On the host, node by slot."""
    nodes, places = np.divmod(np.flatnonzero(lists != NONE), lists.shape[1])
    entries = nodes.astype(np.int32), lists[nodes, places].astype(np.int32)
    return sparse.csr_array((np.ones(len(nodes), np.float32), entries), (len(lists), capacity))


def listed(params: Parameters) -> Parameters:
    """From tables, to lists with room for every slot."""
    slots = jnp.arange(len(params.weights), dtype=jnp.int32)
    for index, side in enumerate(params.sides):
        lists = jnp.sort(jnp.where(side.memberships > 0, slots, NONE), descending=True)
        params = params.with_side(index, memberships=lists)
    return params


def tabled(params: Parameters) -> Parameters:
    """From either form, to tables."""
    for index, (rows, *_) in enumerate(params.sides):
        if are_lists(rows):
            spare = jnp.zeros((len(rows), len(params.weights) + 1))  # its last column takes `NONE`
            table = spare.at[jnp.arange(len(rows))[:, None], rows.astype(int)].set(1.0)
            params = params.with_side(index, memberships=table[:, :-1])
    return params


def count(row: Array) -> Array:
    return jnp.sum(row != NONE, dtype=int)


def holds(row: Array, slot: Array) -> Array:
    """A minimum of integers, which XLA takes along vectors."""
    return jnp.min((row ^ slot).astype(jnp.uint32)) == 0


def toggled(row: Array, slot: Array) -> Array:
    """A slot joins at the end, and the last one takes the place of one that leaves."""
    size, places = count(row), jnp.arange(len(row))
    left = jnp.where(row == slot, get(row, jnp.maximum(size - 1, 0)), row)
    return jnp.where(
        holds(row, slot),
        jnp.where(places == size - 1, NONE, left),
        jnp.where(places == size, jnp.asarray(slot, row.dtype), row),
    )


def any_of(row: Array, uniform: Array) -> Array:
    """A uniformly chosen slot, or `NONE` if the row is empty."""
    return get(row, below(uniform, count(row))).astype(int)


def fold[Carry](row: Array, body: Callable[[Array, Carry], Carry], carry: Carry) -> Carry:
    """Apply ``body(slot, carry)`` to each of a node's slots."""
    return xla.repeat(0, count(row), lambda at, x: body(get(row, at).astype(int), x), carry)
