"""Visit each node of a side in turn and apply the moves on its row."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.dense import births, flips, relevance, swaps
from rocs_ppl.gibbs.dense.rows import Table
from rocs_ppl.gibbs.dense.tallies import Tally, tally_of
from rocs_ppl.gibbs.dense.visit import Row, Visit, apply, draw_uniforms
from rocs_ppl.gibbs.move import Info
from rocs_ppl.gibbs.target import Target

MEMBERSHIP_MOVES = {"flips": flips.MOVE, "swaps": swaps.MOVE, "births": births.MOVE}
"""Custom models get these too."""


class Scan(NamedTuple):
    memberships: Array
    relevant: Array
    effects: Array
    """Node by role."""
    sizes: Array
    table: Table
    tally: Tally
    filled: Array

    @classmethod
    def of(cls, params: Parameters, target: Target, side: int) -> Scan:
        memberships, relevant, _ = params.sides[side]
        effects = jnp.stack([params.effects[role] for role in target.design.roles_of(side)], axis=1)
        sums = Table.of(params, target, side), tally_of(params, target, side)
        return cls(memberships, relevant, effects, memberships.sum(0), *sums, jnp.array(False))

    def open(
        self, node: Array, start: Scan, params: Parameters, target: Target, side: int
    ) -> tuple[Row, Visit]:
        # Reading the node's values from the start lets XLA write the new ones in place.
        old, effects = start.memberships[node], start.effects[node]
        others, likelihood = self.sizes - old, self.table.open(node)
        sites, priors = target.design.sides[side], effect_priors(target.design, params.hyper)
        visit = Visit(
            likelihood,
            others > 0,
            self.tally.joining_log_odds(node, old, others),
            params.hyper[sites.alpha],
            tuple(priors[role] for role in target.design.roles_of(side) if priors),
            params.hyper.get(sites.relevance_rate),
            params.hyper.get("noise_rate"),
        )
        return Row(old, start.relevant[node], effects, likelihood.evaluate(old, effects)), visit

    def close(self, node: Array, old: Row, new: Row) -> Scan:
        sizes = self.sizes - old.memberships + new.memberships
        return Scan(
            self.memberships.at[node].set(new.memberships),
            self.relevant.at[node].set(new.relevant),
            self.effects.at[node].set(new.effects),
            sizes,
            self.table.close(node, new.memberships, new.relevant, new.effects),
            self.tally.record(node, old.memberships, new.memberships),
            self.filled | jnp.all(sizes > 0),
        )


def step(key: Array, params: Parameters, target: Target, side: int) -> tuple[Parameters, Info]:
    """Move every node's memberships and relevance."""
    moves = MEMBERSHIP_MOVES | (
        {"relevance": relevance.MOVE} if target.design.has_relevance else {}
    )
    start = Scan.of(params, target, side)
    uniforms = draw_uniforms(key, moves, start.memberships.shape)

    def visit_node(node: Array, carry: tuple[Scan, Array]) -> tuple[Scan, Array]:
        scan, counts = carry
        old, visit = scan.open(node, start, params, target, side)
        new, tallies = apply(moves, uniforms[node], old, visit)
        return scan.close(node, old, new), counts + tallies

    first = start, jnp.zeros((len(moves), 2))
    end, counts = xla.loop(target.size(params, side), visit_node, first)
    params = params.with_side(side, memberships=end.memberships, relevant=end.relevant)
    params = params.with_effects(target.design.roles_of(side), end.effects.T)
    return params, Info(dict(zip(moves, counts, strict=True)), end.filled)
