"""The variables of all nodes in one table. In a bipartite network the columns follow the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import add, get


class Nodes(NamedTuple):
    """Fields by role have an entry for sources at [0] and one for targets at [-1]."""

    clusters: Array
    """The memberships, as `slot_lists`."""
    activity: tuple[Array, ...]
    """By role and node: theta if the node is relevant and can play the role, otherwise zero."""
    mass: tuple[Array, ...]
    """By role and slot, the activity of the members."""

    @classmethod
    def of(cls, params: Parameters) -> Nodes:
        clusters, roles = clusters_of(params), activities(params)
        mass = column_sums(clusters, roles, len(params.weights))
        return cls(clusters, roles, mass)


class Sums(NamedTuple):
    """Over all nodes, or during a visit over all but one. Tuples are by role."""

    sizes: Array
    num_free: Array
    mass: tuple[Array, ...]
    activity: tuple[Array, ...]
    num_relevant: tuple[Array, ...]

    def including(self, clusters: Array, activity: list[Array], sign: int) -> Sums:
        """Add a node to the sums (``sign`` 1), or take it out (-1)."""

        def join(slot: Array, sums: Sums) -> Sums:
            sizes = add(sums.sizes, sign, slot)
            return sums._replace(
                sizes=sizes,
                num_free=sums.num_free - sign * (get(sizes, slot) == max(sign, 0)),
                mass=tuple(
                    add(x, sign * own, slot) for x, own in zip(sums.mass, activity, strict=True)
                ),
            )

        return slot_lists.fold(clusters, join, self)._replace(
            activity=tuple(x + sign * own for x, own in zip(self.activity, activity, strict=True)),
            num_relevant=tuple(
                x + sign * (own > 0) for x, own in zip(self.num_relevant, activity, strict=True)
            ),
        )


def activity(effects: Array, relevant: Array) -> Array:
    """No link holds back the effect of an irrelevant node, whose theta may overflow."""
    return jnp.where(relevant, jnp.exp(effects), 0.0)


def activities(params: Parameters) -> tuple[Array, ...]:
    """`Nodes.activity`."""
    sides = params.sides[0], params.sides[-1]
    found = [activity(x, side.relevant) for x, side in zip(params.effects, sides, strict=False)]
    return by_node(params, found)


def by_node(params: Parameters, by_role: Sequence[Array]) -> tuple[Array, ...]:
    """Each role's values for all nodes, with zero for those that cannot play it."""
    if len(params.sides) == 1:
        return tuple(by_role)
    return jnp.pad(by_role[0], (0, len(by_role[1]))), jnp.pad(by_role[1], (len(by_role[0]), 0))


def clusters_of(params: Parameters) -> Array:
    """`Nodes.clusters`."""
    return jnp.concatenate([side.memberships for side in params.sides])


def column_sums(clusters: Array, values: tuple[Array, ...], capacity: int) -> tuple[Array, ...]:
    """For each vector of values by node, its sum over the members of each slot."""

    def visit(node: Array, sums: tuple[Array, ...]) -> tuple[Array, ...]:
        def join(slot: Array, sums: tuple[Array, ...]) -> tuple[Array, ...]:
            return tuple(add(a, get(b, node), slot) for a, b in zip(sums, values, strict=True))

        return slot_lists.fold(get(clusters, node), join, sums)

    zeros = tuple(jnp.zeros(capacity, vector.dtype) for vector in values)
    return xla.loop(len(clusters), visit, zeros)
