"""A visit to one node: its variables, and everything that their conditional depends on."""

from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.effects import EffectPrior


class RowFit(NamedTuple):
    """The log-likelihood of a node's pairs with relevant partners, were the node relevant."""

    log_lik: Array
    terms: Any
    """Whatever makes the next `RowLikelihood.toggle` cheap."""


class RowLikelihood(Protocol):
    """The likelihood as a function of one node's variables, all others fixed."""

    @property
    def shifts(self) -> Array:
        """By slot, the fall in degree effect that roughly keeps the node's degree if it joins."""

    @property
    def ceilings(self) -> Array | float:
        """By slot, about the most that joining could add. It only spares flips their cost."""

    @property
    def counts(self) -> tuple[Array, Array]:
        """The node's links and known pairs with relevant partners."""

    def evaluate(self, memberships: Array, effects: Array) -> RowFit: ...

    def toggle(self, fit: RowFit, slot: Array, sign: Array, shifted: Array | bool) -> RowFit:
        """Join (``sign`` 1) or leave (-1) a cluster, moving the degree effects if ``shifted``."""


class Row(NamedTuple):
    """The visited node's variables."""

    memberships: Array
    relevant: Array
    effects: Array
    fit: RowFit


class Visit(NamedTuple):
    """What stays fixed while a node's variables move. None of it depends on them."""

    likelihood: RowLikelihood
    shared: Array
    """By slot, whether another node is a member."""
    prior_log_odds: Array
    """By slot, the change in the column's log weight if this node joins."""
    alpha: Any
    effect_priors: tuple[EffectPrior, ...] = ()
    relevance_rate: Any = None
    noise_rate: Any = None


class RowMove(NamedTuple):
    """A move on one node's variables, which also gives its `move.tally`."""

    step: Callable[[Array, Row, Visit], tuple[Row, Array]]
    num_uniforms: Callable[[int], int]
    """How many it takes, given the number of slots."""


def draw_uniforms(key: Array, moves: Mapping[str, RowMove], shape: tuple[int, ...]) -> Array:
    """By node, what `apply` takes for memberships of this shape."""
    num_nodes, capacity = shape
    total = sum(move.num_uniforms(capacity) for move in moves.values())
    return jax.random.uniform(key, (num_nodes, total))


def apply(
    moves: Mapping[str, RowMove], uniforms: Array, row: Row, visit: Visit
) -> tuple[Row, Array]:
    """Make the moves in turn, and stack their tallies."""
    ends = accumulate(move.num_uniforms(len(row.memberships)) for move in moves.values())
    tallies = []
    for move, own in zip(moves.values(), jnp.split(uniforms, list(ends)), strict=False):
        row, tally = move.step(own, row, visit)
        tallies.append(tally)
    return row, jnp.stack(tallies)


def toggled(row: Row, visit: Visit, slot: Array) -> tuple[Row, Array]:
    """Flip one membership, and give the change in log density. Its own inverse.

    The degree effects move to keep the node's expected degree, which would otherwise veto most
    flips. The shift does not depend on the row, so the map preserves volume.
    """
    sign = 1 - 2 * row.memberships[slot]
    effects = row.effects - sign * row.relevant * visit.likelihood.shifts[slot]
    fit = visit.likelihood.toggle(row.fit, slot, sign, row.relevant > 0)
    flipped = row.memberships + sign * (jnp.arange(len(row.memberships)) == slot)
    log_ratio = sign * visit.prior_log_odds[slot]
    log_ratio += jnp.where(row.relevant > 0, fit.log_lik - row.fit.log_lik, 0.0)
    for role, prior in enumerate(visit.effect_priors):
        log_ratio += prior.log_kernel(effects[role]) - prior.log_kernel(row.effects[role])
    return Row(flipped, row.relevant, effects, fit), log_ratio
