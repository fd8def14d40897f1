"""What a move is, what it reports, and the Metropolis-Hastings decision."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel.parameters import Parameters

if TYPE_CHECKING:
    from rocs_ppl.gibbs.target import Target


class Info(NamedTuple):
    counts: Mapping[str, Array] = {}
    """By kind of proposal, a `tally`."""
    filled: Array | bool = False
    """Whether every slot was in use at some moment, so that a birth had no room."""

    def merged(self, other: Info) -> Info:
        names = {**self.counts, **other.counts}
        counts = {name: self.counts.get(name, 0.0) + other.counts.get(name, 0.0) for name in names}
        return Info(counts, self.filled | other.filled)  # type: ignore[arg-type]


Move = Callable[[Array, Parameters, "Target"], tuple[Parameters, Info]]
"""``(key, params, target)`` to new parameters, in a way that leaves the target invariant."""


def scans(scan: Any, reorder: Any, similarities: Sequence[Any]) -> list[Move]:
    """For each side a scan over its nodes and, under a similarity, a move on their order."""
    return [
        partial(move, side=side)
        for side, similarity in enumerate(similarities)
        for move in ([scan] if similarity is None else [scan, reorder])
    ]


def sometimes(share: float, move: Move, name: str) -> Move:
    """Make a move in this share of the sweeps. ``name`` is that of the one tally that it gives."""

    def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
        coin_key, key = jax.random.split(key)

        def made() -> tuple[Parameters, Array]:
            moved, info = move(key, params, target)
            return moved, info.counts[name]

        is_due = jax.random.uniform(coin_key) < share
        moved, counts = jax.lax.cond(is_due, made, lambda: (params, jnp.zeros(2)))
        return moved, Info({name: counts})

    return step


def tally(accepted: Any, proposed: Any = 1.0) -> Array:
    """How many proposals were accepted, and how many were made."""
    return jnp.stack([jnp.sum(accepted, dtype=float), jnp.sum(proposed, dtype=float)])


def decide[State](
    uniform: Array, log_ratio: Array, proposal: State, current: State
) -> tuple[State, Array]:
    """Take the proposal with probability min(1, exp(log_ratio)), and say whether it was taken.

    A ratio that is NaN rejects.
    """
    accepted = jnp.log(uniform) < log_ratio
    return select(accepted, proposal, current), accepted


def select[State](condition: Array, chosen: State, otherwise: State) -> State:
    return jax.tree.map(
        lambda new, old: old if new is old else jnp.where(condition, new, old), chosen, otherwise
    )


def log_prior(prior: dist.Distribution, value: Array) -> Array:
    """A user's prior, for a move that can leave its support, where NumPyro need not say -inf."""
    return jnp.where(prior.support(value), prior.log_prob(value), -jnp.inf)
