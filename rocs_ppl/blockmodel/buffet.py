"""The density of the Indian buffet process, plain and smoothed by a similarity.

Node n joins an existing cluster k with probability ``votes[k, n] / totals[n]`` and opens
Poisson(alpha / totals[n]) new ones. Equivalently there are Poisson(alpha H) independent columns,
and a column's probability is its *weight* divided by H, the sum of 1 / totals.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rocs_ppl.blockmodel.numerics import log_product


def voting_weights(similarity: Array) -> Array:
    """The weight ``[j, n]`` of node j in the choices of node n, whatever their order."""
    weights = jnp.where(jnp.eye(len(similarity), dtype=bool), 0.0, similarity.T)
    return summable(weights, weights.sum(0))


def summable(weights: Array, totals: Array) -> Array:
    """Round weights up to the floating-point spacing of the ``totals`` that they are a part of.

    Every partial sum is then exact, so a sampler can add and remove votes without drift, and no
    votes is exactly zero.
    """
    _, exponent = jnp.frexp(jax.lax.stop_gradient(1 + totals))
    spacing = jnp.finfo(weights.dtype).eps * (1 << exponent)
    rounded = jnp.ceil(weights / spacing) * spacing
    return jax.lax.stop_gradient(rounded) + (weights - jax.lax.stop_gradient(weights))


def precedes(time: Array, node: ArrayLike, other_time: Array, other_node: ArrayLike) -> Array:
    """Whether one node reaches the buffet before another. Position breaks ties."""
    return (time < other_time) | ((time == other_time) & jnp.less(node, other_node))


def influence(weights: Array, arrival: Array) -> Array:
    """The voting weights, zero at ``[j, n]`` unless j arrives before n."""
    nodes = jnp.arange(len(arrival))
    return weights * precedes(arrival[:, None], nodes[:, None], arrival, nodes)


def tally(columns: Array, influence: Array) -> tuple[Array, Array]:
    """The votes for each cluster at each node, and the totals T_n. ``columns`` is U transposed."""
    return jnp.matmul(columns, influence, precision="highest"), 1 + influence.sum(0)


def choice_weights(columns: Array, votes: Array, totals: Array) -> Array:
    """T_n times each node's factor in its column's weight. A member with no votes founds it."""
    return jnp.where(columns > 0, votes + (votes == 0), totals - votes)


def smoothed_log_weights(columns: Array, votes: Array, totals: Array) -> Array:
    """The log weight of each column under a similarity; zero for an unused column."""
    founders = jnp.sum((columns > 0) & (votes == 0), axis=-1)
    log_weights = log_product(choice_weights(columns, votes, totals) / totals)
    return jnp.where(founders > 1, -jnp.inf, log_weights)


def plain_totals(num_nodes: int, concentration: ArrayLike = 1.0) -> Array:
    """T_n without a similarity, where every vote weighs 1 / c. The plain IBP has T_n = n."""
    return 1 + jnp.arange(num_nodes) / concentration


def plain_joining_log_odds(others: Array, num_nodes: int, concentration: ArrayLike = 1.0) -> Array:
    """The change in a column's log weight when a node joins its ``others`` members."""
    votes = jnp.where(others > 0, others, concentration)
    return jnp.log(votes / (num_nodes - 1 - others + concentration))


def plain_log_weights(sizes: Array, num_nodes: int, concentration: ArrayLike = 1.0) -> Array:
    """The log weight of each column: for m members and c = 1, (m - 1)! (N - m)! / N!."""
    steps = plain_joining_log_odds(jnp.arange(num_nodes), num_nodes, concentration)
    return jnp.cumulative_sum(steps, include_initial=True)[sizes.astype(int)]


def opening_log_odds(alpha: ArrayLike, num_free: Array) -> Array:
    """What a new column adds to the log density beyond its weight: it takes any free slot."""
    return jnp.log(alpha / num_free)


def count_log_weights(rate: ArrayLike, max_clusters: int) -> Array:
    """Unnormalised Poisson log-probabilities of 0 to ``max_clusters`` columns."""
    counts = np.arange(max_clusters + 1)
    return counts * jnp.log(rate)[..., None] - _log_factorials(max_clusters)


def log_normalizer(rate: ArrayLike, max_clusters: int | None) -> Array:
    """The log normalising constant at ``rate`` = alpha H, with or without a limit on columns."""
    if max_clusters is None:
        return jnp.asarray(rate)
    return jax.nn.logsumexp(count_log_weights(rate, max_clusters), axis=-1)


def log_density(alpha: ArrayLike, harmonic: ArrayLike, log_weights: Array, used: Array) -> Array:
    """The log-probability of a matrix whose ``used`` columns lie in uniformly random slots."""
    capacity, count = used.shape[-1], used.sum(-1)
    log_factorials = jnp.asarray(_log_factorials(capacity), float)
    placement = log_factorials[capacity - count] - log_factorials[capacity]
    normalizer = log_normalizer(jnp.multiply(alpha, harmonic), capacity)
    return count * jnp.log(alpha) + log_weights.sum(-1) + placement - normalizer


def _log_factorials(largest: int) -> np.ndarray:
    return np.append(0.0, np.cumsum(np.log(np.arange(1, largest + 1))))
