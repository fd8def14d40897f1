"""A node's prior odds of joining one cluster, without a pass over all the nodes.

Under a similarity a flip changes a factor at every later node, through that node's floor. Those
factors are not multiplied out. Each that falls is a probability, and the flip must survive a coin
with it; each that rises is the inverse of a coin of the reverse flip.
docs/sampler.md has the proof.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import get, window
from rocs_ppl.gibbs.sparse.partners import CHUNK, Chunk
from rocs_ppl.gibbs.sparse.proposals import Proposal
from rocs_ppl.gibbs.sparse.votes import Votes
from rocs_ppl.gibbs.target import Target


class PlainOdds(NamedTuple):
    """The plain IBP needs only the sizes of the clusters."""

    num_nodes: int
    concentration: Any

    def node_at(self, turn: Array) -> Array:
        return turn

    def joining_log_odds(self, node: Array, slot: Array, held: Array, others: Array) -> Array:
        return buffet.plain_joining_log_odds(others, self.num_nodes, self.concentration)

    def settle(
        self,
        number: Array,
        node: Array,
        clusters: Array,
        sizes: Array,
        proposal: Proposal,
        accepted: Array,
    ) -> tuple[PlainOdds, Array]:
        return self, accepted


class SmoothedOdds(NamedTuple):
    """Nodes are visited in order of arrival, so `Votes.remaining` stays true of the later ones."""

    votes: Votes
    largest_floor: Array
    key: Array

    def node_at(self, turn: Array) -> Array:
        return get(self.votes.order, turn)

    def joining_log_odds(self, node: Array, slot: Array, held: Array, others: Array) -> Array:
        """All of the odds but the floors' part at later nodes. ``others`` counts other members."""
        votes = self.votes
        rank, start = get(votes.ranks, node), votes.lists.span(node)[0]

        def neighbours(chunk: Chunk, total: Array) -> Array:
            cast = chunk.valid * window(votes.cast, (CHUNK,), start + chunk.offset)
            ranks, floors = get(votes.ranks, chunk.nodes), get(votes.floors, chunk.nodes)
            remaining = get(votes.remaining, ranks, slot)
            member = remaining > get(votes.remaining, ranks + 1, slot)
            # The weight of each neighbour's own choice, without this node's part in it.
            count, extras = others - remaining, get(votes.extras, chunk.nodes, slot) - held * cast
            joined = floors * jnp.maximum(count, 1) + extras
            heard = get(votes.heard, chunk.nodes) - cast - extras
            apart = 1 + floors * (ranks - 1 - count) + heard
            ratio = jnp.where(member, (joined + cast) / joined, apart / (apart + cast))
            return total + jnp.where(cast > 0, jnp.log(ratio), 0.0)

        def as_founder() -> Array:
            # The member that founded the cluster now follows this node, with its floor's weight.
            follower = self._agreeing_node(rank, slot, jnp.array(True), others)
            return jnp.where(others > 0, get(votes.floors, follower), 1.0)

        count = others - get(votes.remaining, rank + 1, slot)
        following = self._weight(node, slot, True, count)
        joined = xla.when(count == 0, lambda _: as_founder(), following)
        own = jnp.log(joined / self._weight(node, slot, False, rank - count))
        return own + votes.lists.fold(node, neighbours, jnp.zeros(CHUNK)).sum()

    def settle(
        self,
        number: Array,
        node: Array,
        clusters: Array,
        sizes: Array,
        proposal: Proposal,
        accepted: Array,
    ) -> tuple[SmoothedOdds, Array]:
        """Toss the later nodes' coins for proposal ``number`` if it was accepted, and record it."""

        def toss(index: Array, accepted: Array) -> Array:
            slot, key = get(proposal.slots, index), jax.random.fold_in(self.key, 2 * number + index)
            held, others = slot_lists.holds(clusters, slot), get(sizes, slot)
            return accepted & self.survives(key, node, slot, held, others)

        def record(index: Array, extras: Array) -> Array:
            slot = get(proposal.slots, index)
            sign = jnp.where(slot_lists.holds(clusters, slot), -1.0, 1.0)
            return self.votes._replace(extras=extras).voted(node, slot, sign).extras

        accepted = xla.repeat(0, accepted * proposal.num_slots, toss, accepted)
        extras = xla.repeat(0, accepted * proposal.num_slots, record, self.votes.extras)
        return self._replace(votes=self.votes._replace(extras=extras)), accepted

    def survives(self, key: Array, node: Array, slot: Array, held: Array, others: Array) -> Array:
        """Each later node that agrees with this one vetoes with probability floor / its weight.

        With j agreeing nodes before it, that is at most 1 / (j + lead). The next success of such
        coins is drawn in closed form, and only there is the true weight looked up.
        """
        rank, lead = get(self.votes.ranks, node), jnp.where(held, 0.0, 1 / self.largest_floor)
        total = jnp.where(held, others + 1, len(self.votes.order) - others)

        def toss(state: tuple[Array, Array]) -> tuple[Array, Array]:
            start = state[0]
            uniforms = jax.random.uniform(jax.random.fold_in(key, start.astype(int)), (2,))
            before = start + jnp.floor((start - 1 + lead) * uniforms[0] / (1 - uniforms[0]))
            voter = self._agreeing_node(rank, slot, held, total - before)
            bound = get(self.votes.floors, voter) * (before + lead)
            vetoed = uniforms[1] * self._weight(voter, slot, held, before) < bound
            return before + 1, (before < total) & vetoed

        # The member that would become the founder has no coin: its factor is in the odds.
        start = jnp.maximum(total - self._agreeing_from(rank + 1, slot, held), 1 + held)
        return ~jax.lax.while_loop(
            lambda state: (state[0] < total) & ~state[1],
            xla.sealed(toss),
            (start, jnp.array(False)),
        )[1]

    def _weight(self, node: Array, slot: Array, member: Array | bool, agreeing: Array) -> Array:
        """T_n times the probability of a node's choice, which ``agreeing`` earlier nodes made."""
        extras = get(self.votes.extras, node, slot)
        extras = jnp.where(member, extras, 1 + (get(self.votes.heard, node) - extras))
        return get(self.votes.floors, node) * agreeing + extras

    def _agreeing_from(self, rank: Array, slot: Array, member: Array) -> Array:
        """How many nodes from this rank on are members, or are not."""
        members = get(self.votes.remaining, rank, slot)
        return jnp.where(member, members, len(self.votes.order) - rank - members)

    def _agreeing_node(self, rank: Array, slot: Array, member: Array, count: Array) -> Array:
        """The last node after ``rank`` from which on ``count`` nodes agree, found by halving."""
        size = len(self.votes.order)

        def halve(level: Array, low: Array) -> Array:
            middle = jnp.minimum(low + (1 << (size.bit_length() - 1 - level)), size - 1)
            return jnp.where(self._agreeing_from(middle, slot, member) >= count, middle, low)

        return get(self.votes.order, jax.lax.fori_loop(0, size.bit_length(), halve, rank))


Odds = PlainOdds | SmoothedOdds


def odds_of(key: Array, params: Parameters, target: Target, side: int) -> Odds:
    similarity = target.engine.similarities[side]
    if similarity is None:
        smoothing = Smoothing.of(params.hyper, target.design.sides[side])
        return PlainOdds(len(params.sides[side].relevant), smoothing.concentration)
    votes = Votes.of(similarity, params, target.design, side)
    return SmoothedOdds(votes, votes.floors.max(), key)
