"""The likelihood of one node's pairs in one role, as source or as target.

Non-links enter through one number, the exposure: their total rate per unit of the node's theta.
Where every event counts, the links' rates are a part of it too.
Each link's b + u_n W v_m is held in a workspace, so a flip costs one pass over the links.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.families.poisson import Poisson
from rocs_ppl.blockmodel.numerics import remainder
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import get, put, window
from rocs_ppl.gibbs.sparse.partners import CHUNK, Chunk, Partners


class Workspace(NamedTuple):
    """What is known of each link of the visited node."""

    activity: Array
    sums: Array
    """Two pages, for the current row and for a proposal. Each has the sums b + u_n W v_m and what
    rounding took from them, without which b would be lost beside a large weight."""
    logits: Any
    """If links have signs, two pages of their log-odds, in the order of `SignEngine.partners`."""

    @classmethod
    def empty(cls, max_degree: int, has_signs: bool) -> Workspace:
        length = max_degree + CHUNK
        logits = jnp.zeros((2, length)) if has_signs else None
        return cls(jnp.zeros(length), jnp.zeros((2, 2, length)), logits)

    def read(self, page: Array, chunk: Chunk) -> Array:
        return window(self.sums, (2, CHUNK), page, 0, chunk.offset)

    def written(self, page: Array | int, chunk: Chunk, sums: Array, errors: Array) -> Workspace:
        return self._replace(sums=put(self.sums, jnp.stack([sums, errors]), page, 0, chunk.offset))


Spaces = tuple[Workspace, ...]
"""By role."""


class Gains(NamedTuple):
    """What joining a cluster adds to u_n W v_m."""

    weights: Array
    """W, with the node's own slots first."""
    table: Array
    """By partner: its list of slots if W is diagonal, and otherwise W v_m."""

    def at(self, chunk: Chunk, slot: Array) -> Array:
        if self.weights.ndim == 2:
            return get(self.table, chunk.nodes, slot)

        def look_up(lane: Array, gains: Array) -> Array:
            is_member = slot_lists.holds(get(self.table, get(chunk.nodes, lane)), slot)
            return put(gains, jnp.where(is_member, get(self.weights, slot), 0.0), lane)

        # All at once, XLA would gather the lists entry by entry.
        return xla.repeat(0, chunk.valid.sum(), look_up, jnp.zeros(CHUNK))


class Role(NamedTuple):
    """The visited node's partners. Nothing here depends on the node's own variables."""

    node: Array
    linked: Partners
    hidden: Partners
    gains: Gains
    activity: Array
    mass: Array
    family: Poisson
    hyper: Mapping[str, Array]

    def open(
        self, space: Workspace, background: Array, total: Array, num_relevant: Array
    ) -> tuple[Workspace, Array, tuple[Array, Array]]:
        """Fill page 0 for a row with no clusters, given the partners' ``total`` activity.

        Also gives that row's exposure, and the links and known pairs with relevant partners.
        """

        def link(chunk: Chunk, carry: tuple[Workspace, Array]) -> tuple[Workspace, Array]:
            (space, sums), activity = carry, self._activity(chunk)
            space = space._replace(activity=put(space.activity, activity, chunk.offset))
            space = space.written(0, chunk, jnp.full(CHUNK, background), jnp.zeros(CHUNK))
            return space, sums + jnp.stack([activity, activity > 0])

        def hide(chunk: Chunk, sums: Array) -> Array:
            activity = self._activity(chunk)
            return sums + jnp.stack([activity, activity > 0])

        space, links = self.linked.fold(self.node, link, (space, jnp.zeros((2, CHUNK))))
        hidden = self.hidden.fold(self.node, hide, jnp.zeros((2, CHUNK)))
        exposure = background * remainder(total, jnp.sum(self._spared(links[0]) + hidden[0]))
        return space, exposure, (links[1].sum(), num_relevant - hidden[1].sum())

    def toggle(
        self, space: Workspace, source: Array, page: Array, slot: Array, sign: Array
    ) -> tuple[Workspace, Array]:
        """Join (``sign`` 1) or leave (-1), from one page to another; give the rise in exposure."""

        def link(chunk: Chunk, carry: tuple[Workspace, Array]) -> tuple[Workspace, Array]:
            space, listed = carry
            (old, error), change = space.read(source, chunk), sign * self.gains.at(chunk, slot)
            new = old + change
            taken = new - old
            error += (old - (new - taken)) + (change - taken)
            listed += change * window(space.activity, (CHUNK,), chunk.offset)
            return space.written(page, chunk, new, error), listed

        def hide(chunk: Chunk, listed: Array) -> Array:
            return listed + sign * self.gains.at(chunk, slot) * self._activity(chunk)

        space, listed = self.linked.fold(self.node, link, (space, jnp.zeros(CHUNK)))
        listed = self.hidden.fold(self.node, hide, self._spared(listed))
        weights = self.gains.weights
        mass = get(self.mass, slot) if weights.ndim == 1 else self.mass
        # In a clique nothing is left, and so nothing stops its weight from growing huge.
        return space, sign * remainder(jnp.sum(get(weights, slot) * mass), sign * listed.sum())

    def log_lik(self, space: Workspace, page: Array, effect: Array, exposure: Array) -> Array:
        theta = jnp.exp(effect)

        def link(chunk: Chunk, total: Array) -> Array:
            activity = window(space.activity, (CHUNK,), chunk.offset)
            sums, errors = space.read(page, chunk)
            rate = theta * activity * (sums + errors)
            terms = self.family.link_term(rate, chunk.values, self.hyper)
            return total + jnp.where(activity > 0, terms, 0.0)

        return self.linked.fold(self.node, link, jnp.zeros(CHUNK)).sum() - theta * exposure

    def _spared(self, on_links: Array) -> Array:
        return on_links if self.family.stops_at_first_event else jnp.zeros_like(on_links)

    def _activity(self, chunk: Chunk) -> Array:
        return jnp.where(chunk.valid, get(self.activity, chunk.nodes), 0.0)
