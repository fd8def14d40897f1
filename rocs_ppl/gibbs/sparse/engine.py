"""The links and unknown pairs of a network as lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.families.poisson import Poisson
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.data.kinds import Kind, Outcome
from rocs_ppl.gibbs.move import Move, scans
from rocs_ppl.gibbs.moves import centring
from rocs_ppl.gibbs.sparse import dispersion, node_scan, order, pairs, rates
from rocs_ppl.gibbs.sparse.nodes import Nodes, activities
from rocs_ppl.gibbs.sparse.partners import Partners
from rocs_ppl.gibbs.sparse.signs import SignEngine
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
    values: Array | None
    """The links' counts, if they have any; zero for padding."""
    signs: SignEngine | None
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
    sizes: ClassVar[None] = None
    has_batch_form: ClassVar[bool] = False

    @classmethod
    def of(
        cls,
        kind: Kind,
        shape: tuple[int, int],
        links: Any,
        unknown: Any,
        similarities: tuple[SparseSimilarity | None, ...],
        max_degree: int,
        values: Any = None,
        outcome: Outcome = "binary",
    ) -> SparseEngine:
        """From rows of positions, each pair once. A row of negative numbers is padding."""
        xp = links.__array_namespace__()
        offset = shape[0] if kind == "bipartite" else 0
        size = offset + shape[1]

        def numbered(listed: Any) -> Any:
            padding = (0, _rounded_up(len(listed), 4) - len(listed)), (0, 0)
            listed = xp.pad(listed, padding, constant_values=-1)
            return xp.where(listed < 0, size, listed + np.array([0, offset], listed.dtype))

        def both_ways(listed: Any, values: Any = None) -> Partners:
            values = None if values is None else xp.tile(values, 2)
            return Partners.of(xp.concatenate([listed, listed[:, ::-1]]), size, values)

        def by_role(listed: Any, values: Any = None) -> tuple[Partners, ...]:
            if kind == "undirected":
                return (both_ways(listed, values),)
            return Partners.of(listed, size, values), Partners.of(listed[:, ::-1], size, values)

        links, unknown = numbered(links), numbered(unknown)
        if values is not None:
            values = xp.pad(values, (0, len(links) - len(values))).astype(jnp.result_type(float))
        signs = None
        if outcome == "sign":
            signs, values = SignEngine.of(kind, size, links, values, unknown), None
        linked, share = by_role(links, values), 0.5 if kind == "undirected" else 1.0
        neighbours = linked[0] if kind == "undirected" else both_ways(links)
        lists = unknown, linked, by_role(unknown), neighbours
        return cls(links, values, signs, *lists, similarities, _rounded_up(max_degree, 1), share)

    def padded(self, kind: Kind) -> SparseEngine:
        """Only its lists are, since a node that pads would count among the non-links."""
        return self

    def moves(self, design: Design) -> list[Move]:
        found = scans(node_scan.step, order.step, self.similarities)
        found += [rates.step, partial(centring.step, with_weights=True)]
        return found + [dispersion.step] * ("dispersion" in design.learned)

    def structure_log_lik(self, params: Parameters, design: Design) -> Array:
        nodes, family = Nodes.of(params), cast(Poisson, design.family)
        linked, unknown = (pairs.rates(x, params, nodes) for x in (self.links, self.unknown))
        total = jnp.exp(params.intercept) * pairs.total(nodes.activity)
        total += jnp.sum(params.weights * pairs.exposures(params, nodes))
        gains = self.link_terms(linked, design, params.hyper) + family.stops_at_first_event * linked
        return long_sum(gains) + unknown.sum() - self.share * total

    def link_terms(self, rates: Array, design: Design, hyper: Mapping[str, Array]) -> Array:
        """By link, all of its log-likelihood but exposure and the noise rate's part."""
        family = cast(Poisson, design.family)
        terms = jnp.where(rates > 0, family.link_term(rates, self.values, hyper), 0.0)
        if self.values is None:
            return terms
        return terms + jnp.where(self.values > 0, family.value_term(self.values, hyper), 0.0)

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
