"""Visit each node of a site in turn, with the built-in moves on a user's own likelihood."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.distributions import IBP, SimilarityIBP
from rocs_ppl.custom.local import LocalDensity, Term
from rocs_ppl.gibbs.dense import births
from rocs_ppl.gibbs.dense.node_scan import MEMBERSHIP_MOVES
from rocs_ppl.gibbs.dense.tallies import PlainTally, SmoothedTally, Tally
from rocs_ppl.gibbs.dense.visit import Row, RowFit, Visit, apply, draw_uniforms
from rocs_ppl.gibbs.move import decide

Buffet = IBP | SimilarityIBP

_ROWS_AT_ONCE = 6


@dataclass(frozen=True)
class CustomRow:
    """A `RowLikelihood` that scores each flip when it is proposed."""

    density: LocalDensity
    shifts: Array

    ceilings = float("inf")

    def toggle(self, fit: RowFit, slot: Array, sign: Array, shifted: Array | bool) -> RowFit:
        return RowFit(self.density(_flipped(fit.terms[0], slot)), fit.terms)


@dataclass(frozen=True)
class SharedFlips(CustomRow):
    """Scores the flips of all shared slots in advance, in batches, since most are refused."""

    shared: Array

    def evaluate(self, memberships: Array, effects: Array) -> RowFit:
        slots, count = jnp.arange(len(memberships)), self.shared.sum()
        places = jnp.where(self.shared, jnp.tri(len(slots)) @ self.shared, -1).astype(int)

        def score(batch: Array, scores: Array) -> Array:
            first = batch * _ROWS_AT_ONCE  # place 0 flips nothing
            rows = jnp.abs(memberships - (places == first + jnp.arange(_ROWS_AT_ONCE)[:, None]))
            return jax.lax.dynamic_update_slice(scores, jax.vmap(self.density)(rows), (first,))

        scores = jnp.zeros(len(slots) + _ROWS_AT_ONCE)
        scores = jax.lax.fori_loop(0, count // _ROWS_AT_ONCE + 1, score, scores)
        return RowFit(scores[0], (memberships, scores[places]))

    def toggle(self, fit: RowFit, slot: Array, sign: Array, shifted: Array | bool) -> RowFit:
        memberships, scores = fit.terms
        return RowFit(scores[slot], self.evaluate(_flipped(memberships, slot), self.shifts).terms)


def _flipped(memberships: Array, slot: Array) -> Array:
    return jnp.abs(memberships - (jnp.arange(len(memberships)) == slot))


def tally_of(prior: Buffet, memberships: Array) -> Tally:
    if isinstance(prior, IBP):
        return PlainTally(len(memberships), prior.concentration)
    return SmoothedTally.of(memberships, prior.influence())


def open_visit(
    terms: list[Term], prior: Buffet, memberships: Array, tally: Tally, node: Array
) -> tuple[Row, Visit]:
    old, no_effects = memberships[node], jnp.zeros(1)
    others, density = memberships.sum(0) - old, LocalDensity(terms, memberships, node)
    likelihood: Any = SharedFlips(density, jnp.zeros_like(old), others > 0)
    visit = Visit(likelihood, others > 0, tally.joining_log_odds(node, old, others), prior.alpha)
    return Row(old, jnp.ones(()), no_effects, likelihood.evaluate(old, no_effects)), visit


def one_by_one(visit: Visit) -> Visit:
    """The visit for slots that no other node is in, which `SharedFlips` does not score."""
    shared: Any = visit.likelihood
    single: Any = CustomRow(shared.density, shared.shifts)
    return visit._replace(likelihood=single)


def _births(uniforms: Array, row: Row, visit: Visit) -> tuple[Row, Array]:
    return births.step(uniforms, row, one_by_one(visit))


def scan_memberships(key: Array, memberships: Array, terms: list[Term], prior: Buffet) -> Array:
    """The built-in moves on each node's memberships."""
    # Births stay last, since they leave the scores of the shared slots out of date.
    moves = MEMBERSHIP_MOVES | {"births": births.MOVE._replace(step=_births)}
    uniforms = draw_uniforms(key, moves, memberships.shape)

    def visit_node(node: Array, carry: tuple[Array, Tally]) -> tuple[Array, Tally]:
        memberships, tally = carry
        old, visit = open_visit(terms, prior, memberships, tally, node)
        new = apply(moves, uniforms[node], old, visit)[0].memberships
        return memberships.at[node].set(new), tally.record(node, old.memberships, new)

    start = memberships, tally_of(prior, memberships)
    return jax.lax.fori_loop(0, len(memberships), visit_node, start)[0]


def switch_log_ratio(terms: list[Term], indicators: Array, node: Array) -> Array:
    """The change in log density if a node's indicator takes its other value."""
    both = jnp.stack([indicators[node], 1 - indicators[node]])
    scores = jax.vmap(LocalDensity(terms, indicators, node))(both)
    return scores[1] - scores[0]


def scan_indicators(key: Array, indicators: Array, terms: list[Term]) -> Array:
    """Draw each node's binary indicator, such as its relevance, from its conditional."""
    uniforms = jax.random.uniform(key, indicators.shape)

    def visit_node(node: Array, values: Array) -> Array:
        log_chance = jax.nn.log_sigmoid(switch_log_ratio(terms, values, node))
        value, _ = decide(uniforms[node], log_chance, 1 - values[node], values[node])
        return values.at[node].set(value)

    return jax.lax.fori_loop(0, len(indicators), visit_node, indicators)
