"""The likelihood of the signs of one node's links with relevant partners."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.families import LOGISTIC
from rocs_ppl.blockmodel.reciprocity import log_lift
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import get, put, window
from rocs_ppl.gibbs.sparse.partners import CHUNK, Chunk
from rocs_ppl.gibbs.sparse.proposals import Proposal
from rocs_ppl.gibbs.sparse.rows import Gains, Spaces, Workspace
from rocs_ppl.gibbs.sparse.signs import SignEngine


class SignRow(NamedTuple):
    """Nothing here depends on the node's memberships or relevance."""

    node: Array
    engine: SignEngine
    gains: dict[int, Gains]
    """By the roles that the node plays."""
    intercept: Array
    effects: tuple[Array, ...]
    """By role and node."""
    hyper: Mapping[str, Array]
    activity: Array
    """Positive for a relevant partner."""

    def counts(self) -> tuple[Array, Array]:
        """The positive links, and all."""

        def count(chunk: Chunk, sums: Array) -> Array:
            signs, shares = self._signs(chunk)
            return sums + shares * sum(jnp.stack([1.0 * (x > 0), abs(x)]) for x in signs)

        positive, total = self.engine.partners.fold(self.node, count, jnp.zeros((2, CHUNK))).sum(1)
        return positive, total

    def opened(self, spaces: Spaces, clusters: Array) -> tuple[Spaces, Array]:
        """Fill page 0 for these memberships, and give their log-likelihood."""

        def bare(chunk: Chunk, role: int, _: Workspace) -> Array:
            own, other = get(self.effects[role], self.node), get(self.effects[~role], chunk.nodes)
            mutual = self.hyper.get("mutual", 0.0) * self.engine.decoded(chunk.values)[2]
            return self.intercept + own + other + mutual

        def join(slot: Array, spaces: Spaces) -> Spaces:
            return self._written(spaces, 0, partial(self._shifted, 0, [slot], [1.0]))

        spaces = slot_lists.fold(clusters, join, self._written(spaces, 0, bare))
        return spaces, self._log_lik(spaces, 0)

    def flipped(
        self, spaces: Spaces, page: Array, clusters: Array, proposal: Proposal
    ) -> tuple[Spaces, Array]:
        """Make a proposal's flips of the memberships on ``page``, and score the other page."""
        slots = list(proposal.slots)
        ways = [
            jnp.where(slot_lists.holds(clusters, slot), -1.0, 1.0) * (index < proposal.num_slots)
            for index, slot in enumerate(slots)
        ]
        spaces = self._written(spaces, 1 - page, partial(self._shifted, page, slots, ways))
        return spaces, self._log_lik(spaces, 1 - page)

    def _shifted(
        self, page: Any, slots: list[Array], ways: Any, chunk: Chunk, role: int, space: Workspace
    ) -> Array:
        gains = (way * self.gains[role].at(chunk, x) for x, way in zip(slots, ways, strict=True))
        return sum(gains, window(space.logits, (CHUNK,), page, chunk.offset))

    def _written(self, spaces: Spaces, page: Any, logits: Callable[..., Array]) -> Spaces:
        def write(chunk: Chunk, spaces: Spaces) -> Spaces:
            return tuple(
                x._replace(logits=put(x.logits, logits(chunk, role, x), page, chunk.offset))
                for role, x in zip(self.gains, spaces, strict=True)
            )

        return self.engine.partners.fold(self.node, write, spaces)

    def _log_lik(self, spaces: Spaces, page: Any) -> Array:
        def score(chunk: Chunk, total: Array) -> Array:
            signs, shares = self._signs(chunk)
            logits = [window(space.logits, (CHUNK,), page, chunk.offset) for space in spaces]
            terms = list(map(LOGISTIC.log_lik, signs, logits, strict=True))
            if (reciprocity := self.hyper.get("reciprocity")) is not None:
                terms.append(log_lift(terms[0], terms[1], reciprocity * signs[0] * signs[1]))
            return total + shares * sum(terms)

        return self.engine.partners.fold(self.node, score, jnp.zeros(CHUNK)).sum()

    def _signs(self, chunk: Chunk) -> tuple[list[Array], Array]:
        """By role; and each entry's share of its pair, since a mutual one is listed twice."""
        counts = chunk.valid & (get(self.activity, chunk.nodes) > 0)
        both = self.engine.decoded(counts * chunk.values)
        return [both[role] for role in self.gains], 1 - abs(both[0] * both[1]) / 2
