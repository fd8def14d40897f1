"""Running sums that give a node's prior odds of joining each cluster."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.gibbs.dense import masks
from rocs_ppl.gibbs.dense.padding import pad
from rocs_ppl.gibbs.target import Target


class PlainTally(NamedTuple):
    """The plain IBP needs only the sizes of the clusters."""

    num_nodes: int
    concentration: ArrayLike

    def joining_log_odds(self, node: Array, memberships: Array, others: Array) -> Array:
        return buffet.plain_joining_log_odds(others, self.num_nodes, self.concentration)

    def record(self, node: Array, old: Array, new: Array) -> PlainTally:
        return self


class SmoothedTally(NamedTuple):
    """Under a similarity, a node's choice also changes the odds of every later node."""

    influence: Array
    columns: Array
    votes: Array
    totals: Array
    log_weights: Array

    @classmethod
    def of(cls, memberships: Array, influence: Array) -> SmoothedTally:
        votes, totals = buffet.tally(memberships.T, influence)
        state = pad(memberships.T), pad(votes), pad(totals, 1.0)
        return cls(pad(influence), *state, buffet.smoothed_log_weights(*state))

    def joining_log_odds(self, node: Array, memberships: Array, others: Array) -> Array:
        signs = 1 - 2 * memberships
        own, cast = jnp.arange(len(self.totals)) == node, self.influence[node]
        alone = buffet.smoothed_log_weights(own, cast, self.totals)

        def of_shared(slot: Array) -> Array:
            column, votes = (
                self.columns[slot] + signs[slot] * own,
                self.votes[slot] + signs[slot] * cast,
            )
            flipped = buffet.smoothed_log_weights(column, votes, self.totals)
            return signs[slot] * (flipped - self.log_weights[slot])

        return masks.where(others > 0, of_shared, alone)

    def record(self, node: Array, old: Array, new: Array) -> SmoothedTally:
        def apply_first(carry: tuple[SmoothedTally, Array]) -> tuple[SmoothedTally, Array]:
            tally, signs = carry
            slot = jnp.argmax(signs != 0)
            columns = tally.columns.at[slot, node].add(signs[slot])
            votes = tally.votes.at[slot].add(signs[slot] * self.influence[node])
            log_weight = buffet.smoothed_log_weights(columns[slot], votes[slot], self.totals)
            tally = tally._replace(
                columns=columns, votes=votes, log_weights=tally.log_weights.at[slot].set(log_weight)
            )
            return tally, signs.at[slot].set(0)

        return jax.lax.while_loop(lambda carry: carry[1].any(), apply_first, (self, new - old))[0]


Tally = PlainTally | SmoothedTally


def tally_of(params: Parameters, target: Target, side: int) -> Tally:
    memberships, _, arrival = params.sides[side]
    if arrival is None:
        smoothing = Smoothing.of(params.hyper, target.design.sides[side])
        return PlainTally(target.size(params, side), smoothing.concentration)
    weights = target.engine.voting_weights(params, target.design, side)
    return SmoothedTally.of(memberships, buffet.influence(weights, arrival))
