"""The Indian buffet process and its similarity-smoothed form as NumPyro distributions."""

import math
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpyro.distributions import Distribution, constraints
from numpyro.distributions.util import validate_sample

from rocs_ppl.blockmodel import buffet


class _Buffet(Distribution):
    """What both processes share: a truncated Poisson number of columns in random slots."""

    support = constraints.independent(constraints.boolean, 2)

    def __init__(
        self, batch_shape: Any, num_nodes: int, max_clusters: int, validate_args: bool | None
    ) -> None:
        if num_nodes < 1 or max_clusters < 1:
            raise ValueError(
                f"A buffet needs at least one node and one cluster, got {num_nodes} nodes and "
                f"max_clusters={max_clusters}."
            )
        super().__init__(batch_shape, (num_nodes, max_clusters), validate_args=validate_args)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        shape = sample_shape + self.batch_shape
        keys = jax.random.split(key, math.prod(shape))
        scalars = [jnp.broadcast_to(x, shape).ravel() for x in self._scalars()]
        draws = jax.vmap(self._sample_one)(keys, *scalars)
        return draws.reshape(shape + self.event_shape).astype(int)

    @validate_sample
    def log_prob(self, value: ArrayLike) -> Array:
        if jnp.shape(value)[-2:] != self.event_shape:
            raise ValueError(
                f"This buffet is over matrices of shape {self.event_shape}, nodes by max_clusters, "
                f"and cannot score one of shape {jnp.shape(value)}."
            )
        signature = "(n,k)" + ",()" * len(self._scalars()) + "->()"
        score = jnp.vectorize(self._score_one, signature=signature)
        return score(jnp.asarray(value, float), *self._scalars())

    def _score_one(self, matrix: Array, alpha: Array, *scalars: Array) -> Array:
        harmonic = jnp.sum(1 / self._totals(*scalars))
        log_weights = self._log_weights(matrix.T, *scalars)
        return buffet.log_density(alpha, harmonic, log_weights, matrix.any(0))

    def _sample_one(self, key: Array, alpha: Array, *scalars: Array) -> Array:
        count_key, slot_key, founder_key, choice_key = jax.random.split(key, 4)
        capacity, totals = self.event_shape[1], self._totals(*scalars)
        count_logits = buffet.count_log_weights(alpha * jnp.sum(1 / totals), capacity)
        count = jax.random.categorical(count_key, count_logits)
        used = jax.random.permutation(slot_key, capacity) < count
        founders = jax.random.categorical(founder_key, -jnp.log(totals), shape=(capacity,))
        thresholds = jax.random.uniform(choice_key, self.event_shape) * totals[:, None]
        return used * self._serve(founders, thresholds, *scalars)

    def _scalars(self) -> tuple[Any, ...]:
        """The parameters that may be batched, alpha first. The methods below get the others."""
        raise NotImplementedError

    def _totals(self, *scalars: Array) -> Array:
        raise NotImplementedError

    def _log_weights(self, columns: Array, *scalars: Array) -> Array:
        raise NotImplementedError

    def _serve(self, founders: Array, thresholds: Array, *scalars: Array) -> Array:
        """Let the nodes choose in turn: each joins where the votes exceed its threshold."""
        raise NotImplementedError


class IBP(_Buffet):
    """The Indian buffet process, over node-by-``max_clusters`` binary matrices.

    Unused columns are zero and the used ones lie in random slots. The process is conditioned on
    opening at most ``max_clusters`` columns.

    Parameters
    ----------
    alpha
        The mean number of clusters a node belongs to.
    num_nodes, max_clusters
        The shape of a draw.
    concentration
        The c of the two-parameter process, in which a vote weighs 1 / c. Above 1 there are more
        clusters and they are smaller.
    """

    arg_constraints: ClassVar = {
        "alpha": constraints.positive,
        "concentration": constraints.positive,
    }

    def __init__(
        self,
        alpha: ArrayLike,
        num_nodes: int,
        max_clusters: int,
        *,
        concentration: ArrayLike = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self.alpha, self.concentration = alpha, concentration
        batch_shape = jnp.broadcast_shapes(jnp.shape(alpha), jnp.shape(concentration))
        super().__init__(batch_shape, num_nodes, max_clusters, validate_args)

    def _scalars(self) -> tuple[Any, ...]:
        return self.alpha, self.concentration

    def _totals(self, *scalars: Array) -> Array:
        return buffet.plain_totals(self.event_shape[0], *scalars)

    def _log_weights(self, columns: Array, *scalars: Array) -> Array:
        return buffet.plain_log_weights(columns.sum(-1), self.event_shape[0], *scalars)

    def _serve(self, founders: Array, thresholds: Array, *scalars: Array) -> Array:
        (concentration,) = scalars

        def choose(sizes: Array, node: Array) -> tuple[Array, Array]:
            row = (founders == node) | (sizes / concentration > thresholds[node])
            return sizes + row, row

        return jax.lax.scan(choose, jnp.zeros(len(founders)), jnp.arange(len(thresholds)))[1]


class SimilarityIBP(_Buffet):
    """The buffet process in which each node follows the earlier nodes that resemble it.

    With T_n = 1 + the sum of S_nj over earlier nodes j, node n joins cluster k with probability
    (sum of S_nj u_jk) / T_n and opens Poisson(alpha / T_n) new clusters. S = 1 gives `IBP`.

    Parameters
    ----------
    alpha
        The mean number of clusters a node belongs to.
    similarity
        A non-negative node-by-node matrix, used as given. Its diagonal counts as 1.
    max_clusters
        The number of columns of a draw, as in `IBP`.
    arrival
        A time for each node, which sets their order. By default they arrive in row order.
    """

    arg_constraints: ClassVar = {
        "alpha": constraints.positive,
        "similarity": constraints.independent(constraints.nonnegative, 2),
    }
    pytree_data_fields = ("alpha", "similarity", "arrival")

    def __init__(
        self,
        alpha: ArrayLike,
        similarity: ArrayLike,
        max_clusters: int,
        *,
        arrival: ArrayLike | None = None,
        validate_args: bool | None = None,
    ) -> None:
        shape = np.shape(similarity)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"similarity must be a square matrix, got shape {shape}.")
        if arrival is not None and np.shape(arrival) != shape[:1]:
            raise ValueError(f"arrival needs {shape[0]} times, got shape {np.shape(arrival)}.")
        self.alpha, self.similarity = alpha, jnp.asarray(similarity, float)
        self.arrival = jnp.asarray(np.arange(shape[0]) if arrival is None else arrival, float)
        super().__init__(jnp.shape(alpha), shape[0], max_clusters, validate_args)

    def influence(self) -> Array:
        """The weight ``[j, n]`` of node j in the choices of node n."""
        return buffet.influence(buffet.voting_weights(self.similarity), self.arrival)

    def _scalars(self) -> tuple[Any, ...]:
        return (self.alpha,)

    def _totals(self, *scalars: Array) -> Array:
        return 1 + self.influence().sum(0)

    def _log_weights(self, columns: Array, *scalars: Array) -> Array:
        return buffet.smoothed_log_weights(columns, *buffet.tally(columns, self.influence()))

    def _serve(self, founders: Array, thresholds: Array, *scalars: Array) -> Array:
        influence = self.influence()

        def choose(rows: Array, node: Array) -> tuple[Array, None]:
            row = (founders == node) | (influence[:, node] @ rows > thresholds[node])
            return rows.at[node].set(row), None

        return jax.lax.scan(choose, jnp.zeros(self.event_shape), jnp.argsort(self.arrival))[0]
