"""Belief propagation along the edges: the inner loop of `class_model`.

An edge is informative with odds proportional to its weight, and otherwise joins any two nodes.
Neighbour j multiplies the odds of each class at node i by the factor

    1 - t + t * vote(j's belief without i) / vote(the mean belief),

where t is the probability that the edge is informative. A similar edge votes for the neighbour's
class and a dissimilar one for every other.
"""

from math import gcd, prod
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl.propagation.compilation import run_compiled, start_compiling
from rocs_ppl.propagation.layout import Entries, Layout, aligned_zeros, bucket
from rocs_ppl.propagation.updates import UNCHECKED, gather

_BLOCK_CELLS = 4096  # chunks times classes: a block's temporaries stay in the processor's cache
_SAMPLED_BLOCKS = 16
_MAX_UNROLLED = 8
_MIN_CHANCE = 1e-3  # of being random, however heavy an edge is


class Coupling(NamedTuple):
    """How strongly edges tie classes together.

    Attributes
    ----------
    odds : (2,)
        That a similar edge of weight 1 is informative, and that a dissimilar one is.
    mean_beliefs : (classes, components)
        The classes of a random edge's end.
    """

    odds: Any
    mean_beliefs: Any


class Messages:
    """The factors on a graph's edges. Both ends keep both, which saves looking the reverse up.

    A factor is kept as its ratios to the last class's, so it has one entry fewer than a belief.
    A `pattern`, shaped (classes, classes), replaces the dissimilar vote with any other.
    """

    def __init__(
        self, layout: Layout, component_of: np.ndarray, num_classes: int, pattern: np.ndarray | None
    ) -> None:
        num_chunks, width = layout.weights.shape
        size = gcd(num_chunks, 2 ** max(_BLOCK_CELLS // num_classes, 64).bit_length() // 2)
        shape = (num_chunks // size, 2, num_classes - 1, width, size)
        self._factors: Any = jax.ShapeDtypeStruct(shape, np.float32)
        self._beliefs = aligned_zeros((bucket(len(component_of)), num_classes), np.float32)
        self._means = np.full((bucket(int(component_of.max()) + 1), num_classes), 0.5, np.float32)
        numbers = aligned_zeros((len(self._beliefs),), np.int32)
        numbers[: len(component_of)] = component_of
        self._graph = layout, numbers, None if pattern is None else pattern.astype(np.float32)

        stride = -(-shape[0] // _SAMPLED_BLOCKS)
        owners, _, weights = (part.reshape(shape[0], size, -1)[::stride] for part in layout)
        slots = np.arange(weights.size).reshape(-1, width, size).swapaxes(1, 2)
        kept = (weights != 0) & (numbers[owners] > 0)
        self._homes = numbers[owners].repeat(width, axis=2)[kept]
        self._sample = Entries(owners.repeat(width, axis=2)[kept], slots[kept], weights[kept])

    def prepare(self) -> None:
        """Start to compile `sweep`."""
        start_compiling(_sweep, (), *self._arguments(np.zeros(2), 0), reuse_last=True)

    def sweep(self, beliefs: np.ndarray, coupling: Coupling, damping: float = 0) -> np.ndarray:
        """Pass every message once, and return the sum of the log-factors at each node.

        Both tables are shaped (classes, nodes); the logs lack the last class, whose are 0. Each
        log-factor keeps the share `damping` of its last value.
        """
        if isinstance(self._factors, jax.ShapeDtypeStruct):
            self._factors = jnp.ones(self._factors.shape, np.float32)
        for column, row in zip(self._beliefs.T, beliefs, strict=True):
            column[: len(row)] = row
        self._means[: coupling.mean_beliefs.shape[1]] = coupling.mean_beliefs.T
        arguments = self._arguments(coupling.odds, damping)
        self._factors, logs, self._inward = run_compiled(_sweep, (), *arguments, reuse_last=True)
        return np.asarray(logs)[:, : beliefs.shape[1]]

    def slopes(self, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return some edges' weights, and the derivatives of their log-likelihoods in log t.

        The `beliefs` must follow from the last sweep.
        """
        owners, slots, weights = self._sample
        factors = np.vstack([np.asarray(self._inward).take(slots, axis=1), np.ones(len(slots))])
        by_chance = (self._means.T.take(self._homes, axis=1) * factors).sum(axis=0)
        return weights, 1 - by_chance * (beliefs.take(owners, axis=1) / factors).sum(axis=0)

    def _arguments(self, odds: np.ndarray, damping: float) -> tuple[Any, ...]:
        coupling = Coupling(odds, self._means)
        return *self._graph, coupling, self._beliefs, np.float32(damping), self._factors


def _sweep(
    layout: Layout,
    component_of: Array,
    pattern: Array | None,
    coupling: Coupling,
    beliefs: Array,
    damping: Array,
    factors: Array,
) -> tuple[Array, Array, Array]:
    """Update factors shaped (blocks, inward and outward, classes - 1, width, chunks)."""
    num_blocks, _, num_ratios, _, size = factors.shape
    scales = coupling.odds.astype(layout.weights.dtype)

    def update(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        factors, logs = state
        owners, neighbours, weights = (
            jax.lax.dynamic_slice_in_dim(part, number * size, size).T for part in layout
        )
        odds = (weights * jnp.where(weights > 0, scales[0], -scales[1])).astype(jnp.float32)
        chance = jnp.maximum(1 / (1 + odds), _MIN_CHANCE)
        means = gather(coupling.mean_beliefs, gather(component_of, owners)).T[:, None]
        mean = [means[:-1], means[-1:]]

        def factor(belief: Array, against: Array) -> Array:
            """Return the factor from a node with this belief, less the factor that it received."""
            parts = belief[:-1] / against, belief[-1:]
            scale = 1 / (_over_classes(parts[0]) + parts[1])
            alike = [part * scale for part in parts]
            head, last = (
                jnp.where(weights > 0, vote * (1 / usual), other * (1 / usual_other))
                for vote, other, usual, usual_other in zip(
                    alike, _unlike(pattern, alike), mean, _unlike(pattern, mean), strict=True
                )
            )
            return (chance + (1 - chance) * head) / (chance + (1 - chance) * last)

        old = gather(factors, number)
        inward = factor(jnp.moveaxis(gather(beliefs, neighbours), -1, 0), old[1])
        outward = factor(gather(beliefs, owners).T[:, None], old[0])
        # The branch also keeps XLA from fusing all this into the update, which is thrice as slow.
        new = jnp.stack([inward, outward])
        new = jax.lax.cond(
            damping > 0, lambda: new * jnp.exp(damping * jnp.log(old / new)), lambda: new
        )
        factors = jax.lax.dynamic_update_index_in_dim(factors, new, number, 0)
        # One logarithm serves four slots; a product of more could overflow.
        slots = jnp.unstack(gather(factors, number)[0], axis=1)
        total = sum(jnp.log(prod(slots[start : start + 4])) for start in range(0, len(slots), 4))
        return factors, logs.at[owners].add(jnp.transpose(total), **UNCHECKED)

    factors, logs = jax.lax.fori_loop(
        0, num_blocks, update, (factors, jnp.zeros_like(beliefs[:, 1:]))
    )
    sample = factors[:: -(-num_blocks // _SAMPLED_BLOCKS), 0]
    return factors, logs.T, sample.swapaxes(0, 1).reshape(num_ratios, -1)


def _unlike(pattern: Array | None, parts: list[Array]) -> list[Array]:
    """Return the dissimilar vote of a belief that is split into its last class and the others."""
    if pattern is None:
        return [1 - part for part in parts]
    return jnp.split(jnp.tensordot(pattern, jnp.concatenate(parts), 1), [len(pattern) - 1])


def _over_classes(values: Array) -> Array:
    """Sum the first axis. XLA fuses a few additions, but not a reduction."""
    return sum(values[1:], start=values[0]) if len(values) <= _MAX_UNROLLED else values.sum(axis=0)
