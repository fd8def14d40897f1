"""Sums over pairs: over all of them through column sums, and over listed ones in turn."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.numerics import long_sum, remainder
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import add, get, put
from rocs_ppl.gibbs.sparse.nodes import Nodes


def products(listed: Array, by_role: Sequence[Array]) -> Array:
    """The source's value times the target's, for each listed pair; zero for padding."""
    sources, targets = (jnp.append(by_role[end], 0.0)[listed[:, end]] for end in (0, -1))
    return sources * targets


def rates(listed: Array, params: Parameters, nodes: Nodes) -> Array:
    """For each listed pair; zero for padding, and for one with an irrelevant node."""
    affinity = affinities(listed, nodes.clusters, params.weights)
    return products(listed, nodes.activity) * (jnp.exp(params.intercept) + affinity)


def total(by_role: Sequence[Array]) -> Array:
    """The sum of `products` over all ordered pairs of different nodes."""
    return long_sum(by_role[0] * (long_sum(by_role[-1]) - by_role[-1]))


def exposures(params: Parameters, nodes: Nodes) -> Array:
    """For each entry of W, the sum of theta_n theta_m over the ordered pairs that it governs."""
    own, weights = nodes.activity[0] * nodes.activity[-1], params.weights
    with_self = entry_sums(
        jnp.arange(len(own)).repeat(2).reshape(-1, 2), own, nodes.clusters, weights
    )
    every = (jnp.multiply if weights.ndim == 1 else jnp.outer)(nodes.mass[0], nodes.mass[-1])
    # A hub alone in its cluster leaves only rounding, which its theta squared would make large.
    return remainder(every, with_self)


def fold_entries[Carry](
    pair: Array, clusters: Array, ndim: int, body: Callable[[Any, Carry], Carry], carry: Carry
) -> Carry:
    """Apply ``body(index, carry)`` to each entry of W that governs the pair."""
    source, target = (get(clusters, jnp.minimum(node, len(clusters) - 1)) for node in pair)

    def fold_row(row: Array, carry: Carry) -> Carry:
        if ndim == 1:
            return xla.when(slot_lists.holds(target, row), partial(body, (row,)), carry)
        return slot_lists.fold(target, lambda column, carry: body((row, column), carry), carry)

    return slot_lists.fold(source, fold_row, carry)


def entry_sums(listed: Array, values: Array, clusters: Array, weights: Array) -> Array:
    """For each entry of W, the sum of the values of the listed pairs that it governs."""

    def visit(index: Array, sums: Array) -> Array:
        def include(entry: Any, sums: Array) -> Array:
            return add(sums, get(values, index), *entry)

        return fold_entries(get(listed, index), clusters, weights.ndim, include, sums)

    return xla.loop(len(listed), visit, jnp.zeros_like(weights))


def affinities(listed: Array, clusters: Array, weights: Array) -> Array:
    """u_n W v_m for each listed pair."""

    def include(entry: Any, affinity: Array) -> Array:
        return affinity + get(weights, *entry)

    def visit(index: Array, found: Array) -> Array:
        affinity = fold_entries(get(listed, index), clusters, weights.ndim, include, jnp.zeros(()))
        return put(found, affinity, index)

    return xla.loop(len(listed), visit, jnp.zeros(len(listed)))
