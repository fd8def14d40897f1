"""Which changes a visit proposes. Their number and cost do not grow with the number of slots.

Most borrow a cluster from a node one or two links away. That choice ignores the visited node's own
row, so undoing the change is as likely as making it.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl import xla
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import below, get
from rocs_ppl.gibbs.sparse.partners import Partners

_FEWEST, _PER_ROOT_DEGREE, _MOST = 5, 2.0, 64
_LEAST_DONORS = 16
# How often a donor is one of the most similar nodes, for a node with links and for one without.
_SIMILAR_SHARE, _LONE_SIMILAR_SHARE = 0.2, 0.9


class Proposal(NamedTuple):
    slots: Array
    """Two slots, of which the first ``num_slots`` are flipped."""
    num_slots: Array
    stride: Array
    """A step for the degree effects, in units of their spread."""
    switches: Array
    """Whether the node's relevance changes."""
    log_correction: Array
    """log q(back) - log q(forth); minus infinity if there is nothing to propose."""

    @classmethod
    def flipping(cls, *slots: Array, valid: Any = True, correction: Any = 0.0) -> Proposal:
        """A negative slot makes it void."""
        for slot in slots:
            valid &= slot >= 0
        listed = jnp.array([*slots, 0, 0][:2], int)
        log_correction = jnp.where(valid, correction, -jnp.inf).astype(float)
        return cls(listed, jnp.array(len(slots)), jnp.zeros(2), jnp.array(False), log_correction)


class Donors(NamedTuple):
    """Where the visited node borrows clusters."""

    node: Array
    clusters: Array
    neighbours: Partners
    far_share: float
    """How often a donor along the links is two steps away, not one."""
    nearest: Partners | None
    """Under a similarity, the most similar nodes, numbered within the side."""
    first: int
    """The number of the side's first node."""
    capacity: int

    def lend(self, uniforms: Array) -> Array:
        """A slot of a node near this one, or of any node if it has no links; negative if none."""
        route, first_step, second_step, pick = uniforms
        anyone = below(first_step, len(self.clusters))
        near = self.neighbours.choose(self.node, first_step, anyone)
        far = self.neighbours.choose(near, second_step, anyone)
        similar, similar_share = near, jnp.zeros(())
        if self.nearest is not None:
            own, otherwise = self.node - self.first, anyone - self.first
            similar = self.first + self.nearest.choose(own, first_step, otherwise)
            is_lone = self.neighbours.span(self.node)[1] == 0
            similar_share = jnp.where(is_lone, _LONE_SIMILAR_SHARE, _SIMILAR_SHARE)
        linked = jnp.where(1 - route < (1 - similar_share) * self.far_share, far, near)
        donor = jnp.where(route < similar_share, similar, linked)
        return jnp.where(donor == self.node, -1, slot_lists.any_of(get(self.clusters, donor), pick))


def _flip(uniforms: Array, own: Array, donors: Donors) -> Proposal:
    return Proposal.flipping(donors.lend(uniforms[:4]))


def _swap(uniforms: Array, own: Array, donors: Donors) -> Proposal:
    slots = donors.lend(uniforms[:4]), donors.lend(uniforms[4:])
    first, second = (slot_lists.holds(own, jnp.maximum(slot, 0)) for slot in slots)
    return Proposal.flipping(*slots, valid=first != second)


def _add_or_drop(uniforms: Array, own: Array, donors: Donors) -> Proposal:
    """This alone opens and closes clusters, and leaves those that no node nearby is in."""
    adds, size, added = (
        uniforms[0] < 0.5,
        slot_lists.count(own),
        below(uniforms[1], donors.capacity),
    )
    slot = jnp.where(adds, added, slot_lists.any_of(own, uniforms[1]))
    correction = jnp.where(adds, 1, -1) * jnp.log(donors.capacity / (size + adds))
    return Proposal.flipping(
        slot, valid=~(adds & slot_lists.holds(own, added)), correction=correction
    )


def _effect(uniforms: Array, own: Array, donors: Donors) -> Proposal:
    return Proposal.flipping()._replace(stride=2 * uniforms[:2] - 1)


def _relevance(uniforms: Array, own: Array, donors: Donors) -> Proposal:
    flips_too = uniforms[4] < 0.5
    chosen = Proposal.flipping(jnp.where(flips_too, donors.lend(uniforms[:4]), 0))
    return chosen._replace(num_slots=flips_too.astype(int), switches=jnp.array(True))


KINDS = {
    "flips": _flip,
    "swaps": _swap,
    "births": _add_or_drop,
    "effects": _effect,
    "relevance": _relevance,
}
NUM_UNIFORMS = 8
"""The most that any kind takes."""

_CYCLE = ["effects", "flips", "births", "relevance"] + 3 * ["flips", "swaps", "flips", "flips"]


def kind_at(turn: Array) -> Array:
    """The place in `KINDS` of a node's proposal number ``turn``."""
    return get(jnp.array([list(KINDS).index(name) for name in _CYCLE]), turn % len(_CYCLE))


def draw(kind: Array, uniforms: Array, own: Array, donors: Donors) -> Proposal:
    """``own`` is the node's row of memberships."""
    makers = [xla.sealed(partial(make, uniforms, own, donors)) for make in KINDS.values()]
    return jax.lax.switch(kind, makers)


def schedule(neighbours: Partners, first: int, num_nodes: int, smoothed: bool) -> tuple[Array, int]:
    """Where each node's proposals start in a list of them all, and a bound on its length."""
    degrees = jnp.diff(neighbours.starts[first : first + num_nodes + 1])
    total = len(neighbours.nodes)
    if smoothed:  # a node with few links still has its similar nodes' clusters to try
        degrees, total = jnp.maximum(degrees, _LEAST_DONORS), total + _LEAST_DONORS * num_nodes
    counts = jnp.minimum(_FEWEST + (_PER_ROOT_DEGREE * jnp.sqrt(degrees)).astype(int), _MOST)
    mean = min(_FEWEST + _PER_ROOT_DEGREE * np.sqrt(total / num_nodes), _MOST)
    return jnp.pad(jnp.cumsum(counts), (1, 0)), int(num_nodes * mean) + 1
