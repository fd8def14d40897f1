"""The slots in which clusters live: which are in use, the weights of the others, and more slots."""

import operator
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.weights import WeightPrior, mirrored
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.move import Info
from rocs_ppl.gibbs.target import Target


def capacity_for(num_clusters: float) -> int:
    """The first of 16, 24, 32, 48, 64, ... with room. Few sizes mean few compilations."""
    power = slot_lists.width_for(num_clusters)
    return power * 3 // 4 if power > 16 and num_clusters <= power * 3 // 4 else power


def occupied(params: Parameters, side: int) -> Array:
    """By slot, whether it has a member."""
    memberships = params.sides[side].memberships
    if not slot_lists.are_lists(memberships):
        return memberships.any(0)
    return jnp.zeros(len(params.weights) + 1, bool).at[memberships].set(True)[:-1]


def bound_weights(params: Parameters, design: Design) -> Array:
    """The entries of W between two clusters, each once. All others are free."""
    sources, targets = (occupied(params, end) for end in (0, -1))
    if design.diagonal:
        return sources & targets
    bound = sources[:, None] & targets
    return jnp.triu(bound) if design.kind == "undirected" else bound


def redraw_free_weights(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """The move that draws free weights from their prior, which is their conditional."""
    return _with_fresh_weights(key, params, target.design), Info()


def grow(design: Design, capacity: int, key: Array, params: Parameters) -> Parameters:
    """Add free slots up to ``capacity``, so that a draw of the posterior stays one.

    The prior puts clusters in uniformly random slots and gives free slots weights of their own.
    """
    extra, (weights_key, *keys) = capacity - len(params.weights), jax.random.split(key, 3)
    orders = [jax.random.permutation(own, capacity) for own in keys[: len(params.sides)]]
    if design.diagonal:  # the sides' clusters pair up by slot
        orders = orders[:1] * len(orders)
    sides = tuple(
        side._replace(memberships=_reordered(side.memberships, order))
        for side, order in zip(params.sides, orders, strict=True)
    )

    def grown(key: Array, part: Parameters, design: Design) -> Parameters:
        weights = jnp.pad(part.weights, (0, extra))[orders[0]]
        weights = weights if design.diagonal else weights[:, orders[-1]]
        return _with_fresh_weights(key, part._replace(sides=sides, weights=weights), design)

    params = grown(weights_key, params, design)
    if design.signs is None:
        return params
    return params.with_signs(grown(jax.random.fold_in(weights_key, 1), params.signs, design.signs))


def is_crowded(params: Parameters) -> Any:
    """Whether some node's list of slots is full, and could be longer."""
    rows = [side.memberships for side in params.sides]
    if not slot_lists.are_lists(rows[0]) or rows[0].shape[1] >= len(params.weights):
        return False
    return reduce(operator.or_, ((lists[:, -1] != slot_lists.NONE).any() for lists in rows))


def widened(params: Parameters) -> Parameters:
    """On the host, with longer lists of slots."""
    width = slot_lists.width_for(params.sides[0].memberships.shape[1] + 1)
    for index, side in enumerate(params.sides):
        params = params.with_side(index, memberships=slot_lists.padded(side.memberships, width))
    return params


def _reordered(memberships: Array, order: Array) -> Array:
    """With the old slot ``order[k]``, if there is one, as slot k."""
    if slot_lists.are_lists(memberships):
        return jnp.append(jnp.argsort(order), slot_lists.NONE).astype(jnp.int32)[memberships]
    return jnp.pad(memberships, ((0, 0), (0, len(order) - memberships.shape[1])))[:, order]


def _with_fresh_weights(key: Array, params: Parameters, design: Design) -> Parameters:
    fresh = WeightPrior.of(design, params.hyper, len(params.weights)).distribution().sample(key)
    weights = jnp.where(bound_weights(params, design), params.weights, fresh)
    return params._replace(weights=mirrored(design, weights))
