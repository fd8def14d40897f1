"""Sums over pairs: over all of them through column sums, and over listed ones in turn."""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.numerics import long_sum, remainder
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import bitsets
from rocs_ppl.gibbs.indexing import get, put
from rocs_ppl.gibbs.sparse.nodes import Nodes, column_sums


def products(listed: Array, by_role: Sequence[Array]) -> Array:
    """The source's value times the target's, for each listed pair; zero for padding."""
    sources, targets = (jnp.append(by_role[end], 0.0)[listed[:, end]] for end in (0, -1))
    return sources * targets


def rates(listed: Array, params: Parameters, nodes: Nodes) -> Array:
    """For each listed pair; zero for padding, and for one with an irrelevant node."""
    affinity = affinities(listed, nodes.words, params.weights)
    return products(listed, nodes.activity) * (jnp.exp(params.intercept) + affinity)


def total(by_role: Sequence[Array]) -> Array:
    """The sum of `products` over all ordered pairs of different nodes."""
    return long_sum(by_role[0] * (long_sum(by_role[-1]) - by_role[-1]))


def exposures(params: Parameters, nodes: Nodes) -> Array:
    """For each entry of W, the sum of theta_n theta_m over the ordered pairs that it governs."""
    own = nodes.activity[0] * nodes.activity[-1]
    if params.weights.ndim == 1:
        (with_self,) = column_sums(nodes.words, (own,), len(params.weights))
        every = nodes.mass[0] * nodes.mass[-1]
    else:
        memberships = bitsets.unpack(nodes.words, len(params.weights)).astype(float)
        with_self = jnp.matmul(memberships.T * own, memberships, precision="highest")
        every = jnp.outer(nodes.mass[0], nodes.mass[-1])
    # A hub alone in its cluster leaves only rounding, which its theta squared would make large.
    return remainder(every, with_self)


def fold_entries[Carry](
    pair: Array, words: Array, ndim: int, body: Callable[[Any, Carry], Carry], carry: Carry
) -> Carry:
    """Apply ``body(index, carry)`` to each entry of W that governs the pair."""
    source, target = (get(words, jnp.minimum(node, len(words) - 1)) for node in pair)
    if ndim == 1:
        return bitsets.fold(source & target, lambda slot, carry: body((slot,), carry), carry)

    def fold_row(row: Array, carry: Carry) -> Carry:
        return bitsets.fold(target, lambda column, carry: body((row, column), carry), carry)

    return bitsets.fold(source, fold_row, carry)


def affinities(listed: Array, words: Array, weights: Array) -> Array:
    """u_n W v_m for each listed pair."""

    def include(entry: Any, affinity: Array) -> Array:
        return affinity + get(weights, *entry)

    def visit(index: Array, found: Array) -> Array:
        affinity = fold_entries(get(listed, index), words, weights.ndim, include, jnp.zeros(()))
        return put(found, affinity, index)

    return xla.loop(len(listed), visit, jnp.zeros(len(listed)))
