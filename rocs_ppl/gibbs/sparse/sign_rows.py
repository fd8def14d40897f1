"""The likelihood of the signs of one node's links with relevant partners."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.families import LOGISTIC
from rocs_ppl.blockmodel.reciprocity import log_lift
from rocs_ppl.gibbs import bitsets
from rocs_ppl.gibbs.indexing import get
from rocs_ppl.gibbs.sparse.partners import CHUNK, Chunk
from rocs_ppl.gibbs.sparse.rows import Gains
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
    reciprocity: Any
    activity: Array
    """Positive for a relevant partner."""

    def counts(self) -> tuple[Array, Array]:
        """The positive links, and all."""

        def count(chunk: Chunk, sums: Array) -> Array:
            signs, shares = self._signs(chunk)
            return sums + shares * sum(jnp.stack([1.0 * (x > 0), abs(x)]) for x in signs)

        positive, total = self.engine.partners.fold(self.node, count, jnp.zeros((2, CHUNK))).sum(1)
        return positive, total

    def log_lik(self, words: Array) -> Array:
        """With these memberships."""

        def score(chunk: Chunk, total: Array) -> Array:
            def join(slot: Array, logits: list[Array]) -> list[Array]:
                pairs = zip(logits, self.gains.values(), strict=True)
                return [old + gains.at(chunk, slot) for old, gains in pairs]

            bare = [
                self.intercept
                + get(self.effects[i], self.node)
                + get(self.effects[~i], chunk.nodes)
                for i in self.gains
            ]
            signs, shares = self._signs(chunk)
            terms = list(map(LOGISTIC.log_lik, signs, bitsets.fold(words, join, bare)))
            if self.reciprocity is not None:
                terms.append(log_lift(terms[0], terms[1], self.reciprocity * signs[0] * signs[1]))
            return total + shares * sum(terms)

        return self.engine.partners.fold(self.node, score, jnp.zeros(CHUNK)).sum()

    def _signs(self, chunk: Chunk) -> tuple[list[Array], Array]:
        """By role; and each entry's share of its pair, since a mutual one is listed twice."""
        counts = chunk.valid & (get(self.activity, chunk.nodes) > 0)
        both = self.engine.directions(counts * chunk.values)
        return [both[role] for role in self.gains], 1 - abs(both[0] * both[1]) / 2
