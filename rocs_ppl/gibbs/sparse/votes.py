"""The smoothed buffet under a sparse similarity.

A node hears every other with its floor weight, and a listed partner with an extra weight on top.
Its votes for a cluster are then the floor times a running count of members, plus some extras.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import sparse

from rocs_ppl import xla
from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import add, get, put
from rocs_ppl.gibbs.sparse.partners import CHUNK, Partners

# Stands in for a floor of zero, under which a column with two founders has no weight at all.
_LEAST_FLOOR = 1e-25
_NUM_NEAREST = 10


class SparseSimilarity(NamedTuple):
    """The positive entries of a symmetric similarity, off its diagonal, row after row."""

    lists: Partners
    rows: Array
    values: Array
    largest: Array
    """By node."""
    nearest: Partners
    """Each node's few most similar nodes, whose clusters it is likeliest to join."""

    @classmethod
    def of(cls, similarity: np.ndarray | sparse.csr_array) -> SparseSimilarity:
        matrix = sparse.csr_array(similarity).tocoo()
        kept, size = (matrix.row != matrix.col) & (matrix.data > 0), matrix.shape[0]
        pairs = np.column_stack(matrix.coords)[kept].astype(np.int32)
        rows, values = (np.pad(x, (0, CHUNK)) for x in (pairs[:, 0], matrix.data[kept]))
        lists, largest = Partners.of(pairs, size), np.zeros(size, values.dtype)
        np.maximum.at(largest, rows, values)
        by_value = pairs[np.lexsort((-matrix.data[kept], pairs[:, 0]))]
        nearest = by_value[np.arange(len(pairs)) - lists.starts[pairs[:, 0]] < _NUM_NEAREST]
        return cls(lists, rows, values, largest, Partners.of(nearest, size))  # type: ignore[arg-type]

    def weights(self, smoothing: Smoothing) -> tuple[Array, Array]:
        """By node, its floor; and by entry, the extra with which the partner hears the row."""
        size, hearers = len(self.largest), self.lists.nodes
        floors = smoothing.sharpened(jnp.zeros(size), self.largest)
        extras = smoothing.sharpened(self.values, self.largest[hearers]) - floors[hearers]
        extras = jnp.where(self.values > 0, jnp.maximum(extras, 0.0), 0.0)
        scales = smoothing.scale(floors + self.heard(extras) / max(size - 1, 1))
        return jnp.maximum(floors * scales, _LEAST_FLOOR), extras * scales[hearers]

    def heard(self, extras: Array) -> Array:
        """By node, the sum over the entries in which it is the partner."""
        return jax.ops.segment_sum(extras, self.lists.nodes, len(self.largest))


class Votes(NamedTuple):
    """One side's buffet in one order of arrival. A rank is a place in that order."""

    lists: Partners
    floors: Array
    cast: Array
    """By entry: the extra weight of the row's node at its partner, if the partner is later."""
    order: Array
    ranks: Array
    heard: Array
    """By node, the extra weights of all earlier nodes."""
    extras: Array
    """Node by slot: the extra weights of the earlier members."""
    remaining: Array
    """Rank by slot: the members from that rank on. The last row is zero."""

    @classmethod
    def of(
        cls, similarity: SparseSimilarity, params: Parameters, design: Design, side: int
    ) -> Votes:
        memberships, _, arrival = params.sides[side]
        assert arrival is not None
        size, capacity, partners = len(memberships), len(params.weights), similarity.lists.nodes
        order = jnp.argsort(arrival, stable=True)
        ranks = jnp.zeros_like(order).at[order].set(jnp.arange(size))
        floors, weights = similarity.weights(Smoothing.of(params.hyper, design.sides[side]))
        cast = buffet.summable(weights, similarity.heard(weights)[partners])
        cast *= ranks[partners] > ranks[similarity.rows]
        tables = jnp.zeros((size, capacity)), jnp.zeros((size + 1, capacity))
        empty = cls(similarity.lists, floors, cast, order, ranks, similarity.heard(cast), *tables)

        def enter(turn: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            rank = size - 1 - turn
            node = get(order, rank)

            def join(slot: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
                extras = empty._replace(extras=sums[0]).voted(node, slot, 1.0).extras
                return extras, add(sums[1], 1, slot)

            extras, sizes = slot_lists.fold(get(memberships, node), join, carry[:2])
            return extras, sizes, put(carry[2], sizes, rank)

        extras, _, remaining = xla.loop(size, enter, (tables[0], jnp.zeros(capacity), tables[1]))
        return empty._replace(extras=extras, remaining=remaining)

    @property
    def totals(self) -> Array:
        """T_n, by rank."""
        return 1 + self.floors[self.order] * jnp.arange(len(self.order)) + self.heard[self.order]

    def log_factors(self) -> Array:
        """By rank, the node's share of the log weights of all columns."""
        members, earlier = self.remaining[:-1] - self.remaining[1:], self.remaining[0]
        votes = self.floors[self.order, None] * (earlier - self.remaining[:-1])
        votes, totals = votes + self.extras[self.order], self.totals[:, None]
        return jnp.log(buffet.choice_weights(members, votes, totals) / totals).sum(1)

    def voted(self, node: Array, slot: Array, sign: Array | float) -> Votes:
        """Add a node's extra votes for a slot (``sign`` 1), or withdraw them (-1)."""
        start, degree = self.lists.span(node)

        def vote(entry: Array, extras: Array) -> Array:
            return add(extras, sign * get(self.cast, entry), get(self.lists.nodes, entry), slot)

        return self._replace(extras=jax.lax.fori_loop(start, start + degree, vote, self.extras))
