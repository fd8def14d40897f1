"""The sparse kernel, and the updates of WvRN-MG and IR-MG on it.

With C classes a node's state is x = q - 1/C without its last entry, which the others imply. A
similar neighbour votes x and a dissimilar one -x / (C - 1): for two classes, q and 1 - q.
States have the shape (nodes, problems, C - 1), so that one sweep serves many folds and gammas.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl.propagation.layout import Layout

# Bounds checks would double the time of a sweep, and the layout holds valid positions only.
UNCHECKED: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


class Problems(NamedTuple):
    """Problems on one graph that differ in gamma and in which labels they use.

    Attributes
    ----------
    gamma : (problems, 1)
    free : (nodes, problems, 1) bool
        False where a node is clamped to its label.
    anchor_weights, anchors : (nodes, problems, 1) and (nodes, 1, C - 1), or None
        Unclamped labels. Each acts as one more similar neighbour, with a fixed state.
    """

    gamma: Any
    free: Any
    anchor_weights: Any = None
    anchors: Any = None


class System(NamedTuple):
    """Problems with their graph, each node's total weight s, and 1/s where a node can move."""

    layout: Layout
    problems: Problems
    strength: Array
    inverse: Array


def sum_over_edges(layout: Layout, num_nodes: int, term: Callable[[Array, Array], Array]) -> Array:
    """Sum ``term(weights, neighbours)`` over each node's edges.

    Unrolling a chunk lets XLA fuse its gathers, and leaves one scattered addition a chunk.
    """
    terms = (
        term(layout.weights[:, slot, None, None], layout.neighbours[:, slot])
        for slot in range(layout.weights.shape[1])
    )
    by_chunk = sum(terms, start=next(terms))
    totals = jnp.zeros((num_nodes, *by_chunk.shape[1:]), by_chunk.dtype)
    return totals.at[layout.owners].add(by_chunk, **UNCHECKED)


def assemble(layout: Layout, problems: Problems) -> System:
    """Add the strengths s = gamma d_S + (1 - gamma) d_D, with any anchor's weight."""
    gamma = problems.gamma
    strength = sum_over_edges(layout, len(problems.free), lambda weights, _: _mix(weights, gamma))
    if problems.anchors is not None:
        strength += problems.anchor_weights
    inverse = jnp.where(problems.free & (strength > 0), 1 / strength, 0)
    return System(layout, problems, strength, inverse)


def neighbour_votes(system: System, x: Array) -> Array:
    """Sum the neighbours' weighted votes: the numerator of equation (4)."""
    # As one axis of columns, which XLA vectorises far better than two short axes.
    columns = x.reshape(len(x), -1, 1)
    gamma = system.problems.gamma.repeat(x.shape[-1], axis=0)
    dissimilar = (1 - gamma) / x.shape[-1]

    def vote(weights: Array, neighbours: Array) -> Array:
        return _by_sign(weights, gamma, dissimilar) * gather(columns, neighbours)

    return sum_over_edges(system.layout, len(x), vote).reshape(x.shape)


def anchor_votes(problems: Problems) -> Array | float:
    """Return the weighted votes of the unclamped labels."""
    return 0.0 if problems.anchors is None else problems.anchor_weights * problems.anchors


def wvrn_update(system: System, x: Array) -> Array:
    """Move each node to the weighted mean of its neighbours' votes: equation (4)."""
    votes = neighbour_votes(system, x) + anchor_votes(system.problems)
    return jnp.where(system.inverse > 0, votes * system.inverse, x)


def ir_update(system: System, x: Array) -> Array:
    """Move each node to the weighted geometric mean of its midpoints with its neighbours' votes.

    This is Algorithm 1 in log-odds, with the exponent divided by the node's strength.
    """
    layout, problems = system.layout, system.problems
    own = gather(x, layout.owners)

    def pull(weights: Array, neighbours: Array) -> Array:
        votes = gather(x, neighbours) * jnp.where(weights > 0, 1, -1 / x.shape[-1])
        return _mix(weights, problems.gamma) * _log_odds((own + votes) / 2)

    pulls = sum_over_edges(layout, len(x), pull)
    if problems.anchors is not None:
        pulls += problems.anchor_weights * _log_odds((x + problems.anchors) / 2)
    odds = jnp.exp(pulls * system.inverse)
    updated = odds / (1 + odds.sum(axis=-1, keepdims=True)) - uniform(x)
    return jnp.where(system.inverse > 0, updated, x)


def uniform(x: Array) -> float:
    """Return 1/C."""
    return 1 / (x.shape[-1] + 1)


def last_class(x: Array) -> Array:
    """Return the entry of the state that is not stored."""
    return -x.sum(axis=-1, keepdims=True)


def _log_odds(x: Array) -> Array:
    # The floor is the rounding error of x. It keeps log 0 out, for hard labels and for padding.
    floor = jnp.finfo(x.dtype).eps
    probabilities, last = (jnp.maximum(part + uniform(x), floor) for part in (x, last_class(x)))
    return jnp.log(probabilities / last)


def _mix(weights: Array, gamma: Array) -> Array:
    return _by_sign(weights, gamma, gamma - 1)


def _by_sign(weights: Array, if_positive: Array, if_negative: Array) -> Array:
    """Scale weights by one of two factors. As arithmetic this is twice as fast as a `where`."""
    weights = weights.astype(if_positive.dtype)
    return (weights + abs(weights)) * (if_positive / 2) + (weights - abs(weights)) * (
        if_negative / 2
    )


def gather(x: Array, positions: Array) -> Array:
    """Return the rows at positions that are known to be valid."""
    return x.at[positions].get(**UNCHECKED)
