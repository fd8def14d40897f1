"""The links and unknown pairs of a network as lists."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.data.kinds import Kind
from rocs_ppl.gibbs.move import Move, scans
from rocs_ppl.gibbs.moves import centring
from rocs_ppl.gibbs.sparse import node_scan, order, pairs, rates
from rocs_ppl.gibbs.sparse.nodes import Nodes, activities
from rocs_ppl.gibbs.sparse.partners import Partners
from rocs_ppl.gibbs.sparse.votes import SparseSimilarity, Votes
from rocs_ppl.gibbs.target import BuffetTerms


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class SparseEngine:
    """An `Engine` for a family whose rates add. Nodes are numbered as in `Nodes`.

    Every pair that is not listed is a known non-link.
    """

    links: Array
    """Rows (source, target). Rows past the last node are padding."""
    unknown: Array
    linked: tuple[Partners, ...]
    """By role, each node's links."""
    hidden: tuple[Partners, ...]
    """By role, each node's unknown pairs."""
    neighbours: Partners
    """The links in either direction, along which moves look for clusters to join."""
    similarities: tuple[Any, ...]
    max_degree: int = field(metadata={"static": True})
    share: float = field(metadata={"static": True})
    """The weight of an ordered pair: one half if undirected."""

    @classmethod
    def of(
        cls,
        kind: Kind,
        shape: tuple[int, int],
        links: Any,
        unknown: Any,
        similarities: tuple[SparseSimilarity | None, ...],
        max_degree: int,
    ) -> "SparseEngine":
        """From rows of positions, each pair once. A row of negative numbers is padding."""
        xp = links.__array_namespace__()
        offset = shape[0] if kind == "bipartite" else 0
        size = offset + shape[1]

        def numbered(listed: Any) -> Any:
            padding = (0, _rounded_up(len(listed), 4) - len(listed)), (0, 0)
            listed = xp.pad(listed, padding, constant_values=-1)
            return xp.where(listed < 0, size, listed + np.array([0, offset], listed.dtype))

        def both_ways(listed: Any) -> Partners:
            return Partners.of(xp.concatenate([listed, listed[:, ::-1]]), size)

        def by_role(listed: Any) -> tuple[Partners, ...]:
            if kind == "undirected":
                return (both_ways(listed),)
            return Partners.of(listed, size), Partners.of(listed[:, ::-1], size)

        links, unknown = numbered(links), numbered(unknown)
        linked, share = by_role(links), 0.5 if kind == "undirected" else 1.0
        neighbours = linked[0] if kind == "undirected" else both_ways(links)
        room = _rounded_up(max_degree, 1)
        return cls(links, unknown, linked, by_role(unknown), neighbours, similarities, room, share)

    def moves(self, design: Design) -> list[Move]:
        found = scans(node_scan.step, order.step, self.similarities)
        return [*found, rates.step, partial(centring.step, with_weights=True)]

    def structure_log_lik(self, params: Parameters, design: Design) -> Array:
        nodes, background = Nodes.of(params), jnp.exp(params.intercept)

        def listed_rates(listed: Array) -> Array:
            affinity = pairs.affinities(listed, nodes.words, params.weights)
            return pairs.products(listed, nodes.activity) * (background + affinity)

        exposure = pairs.exposures(params, nodes)
        total = background * pairs.total(nodes.activity) + jnp.sum(params.weights * exposure)
        gains = long_sum(pairs.link_gain(listed_rates(self.links)))
        return gains + listed_rates(self.unknown).sum() - self.share * total

    def noise_counts(self, params: Parameters) -> tuple[Array, Array]:
        everyone = tuple(
            side._replace(relevant=jnp.ones_like(side.relevant)) for side in params.sides
        )
        present = [1.0 * (role > 0) for role in activities(params._replace(sides=everyone))]
        relevant = [1.0 * (role > 0) for role in activities(params)]

        def among(listed: Array) -> Array:
            return jnp.sum(pairs.products(listed, present) - pairs.products(listed, relevant))

        # Counted without subtracting totals, which run past the precision of a float.
        noise = [a - b for a, b in zip(present, relevant, strict=True)]
        ordered = pairs.total([noise[0], present[-1]]) + pairs.total([relevant[0], noise[-1]])
        return among(self.links), self.share * ordered - among(self.unknown)

    def buffet_terms(self, params: Parameters, design: Design, side: int) -> BuffetTerms:
        """By rank in the order of arrival."""
        votes = Votes.of(self.similarities[side], params, design, side)
        return BuffetTerms(votes.log_factors(), votes.totals)


def _rounded_up(count: int, digits: int) -> int:
    """A larger number with few binary digits, so that similar networks share compiled code."""
    dropped = max(count.bit_length() - digits, 0)
    return ((count >> dropped) + 1) << dropped
