"""Move nodes within the latent order of a similarity-smoothed buffet."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.dense.padding import pad
from rocs_ppl.gibbs.dense.products import times
from rocs_ppl.gibbs.move import Info, decide, tally
from rocs_ppl.gibbs.target import Target

NODES_PER_PROPOSAL = 8


class _Order(NamedTuple):
    arrival: Array
    votes: Array
    totals: Array
    log_density: Array


def step(key: Array, params: Parameters, target: Target, side: int) -> tuple[Parameters, Info]:
    """Propose new arrival times from their uniform prior, one random node at a time."""
    memberships, _, arrival = params.sides[side]
    assert arrival is not None
    num_nodes = target.size(params, side)
    alpha = params.hyper[target.design.sides[side].alpha]
    weights = target.engine.voting_weights(params, target.design, side)
    votes, totals = buffet.tally(memberships.T, buffet.influence(weights, arrival))
    columns, cast, received = pad(memberships.T), pad(weights), pad(weights.T)
    nodes = jnp.arange(columns.shape[1])
    uniforms = jax.random.uniform(key, (1 + len(arrival) // NODES_PER_PROPOSAL, 3))

    def scored(arrival: Array, votes: Array, totals: Array) -> _Order:
        harmonic = jnp.sum((nodes < num_nodes) / totals)
        normalizer = buffet.log_normalizer(alpha * harmonic, target.design.max_clusters)
        log_density = buffet.smoothed_log_weights(columns, votes, totals).sum() - normalizer
        return _Order(arrival, votes, totals, log_density)

    def propose(index: Array, carry: tuple[_Order, Array]) -> tuple[_Order, Array]:
        order, count = carry
        node, time = (uniforms[index, 0] * num_nodes).astype(int), uniforms[index, 1]
        follows = buffet.precedes(time, node, order.arrival, nodes)
        followed = buffet.precedes(order.arrival[node], node, order.arrival, nodes)
        change, heard = cast[node] * (1.0 * follows - followed), received[node] * ~follows
        own = nodes == node
        proposal = scored(
            jnp.where(own, time, order.arrival),
            jnp.where(
                own,
                times(columns, heard)[:, None],
                order.votes + memberships[node, :, None] * change,
            ),
            jnp.where(own, 1 + heard.sum(), order.totals + change),
        )
        log_ratio = proposal.log_density - order.log_density
        order, accepted = decide(uniforms[index, 2], log_ratio, proposal, order)
        return order, count + accepted

    start = scored(pad(arrival), pad(votes), pad(totals, 1.0))
    end, count = xla.loop(len(uniforms), propose, (start, jnp.zeros(())))
    info = Info({"order": tally(count, len(uniforms))})
    return params.with_side(side, arrival=end.arrival[: len(arrival)]), info
