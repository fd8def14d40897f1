"""The likelihood of one node's pairs, and what the nodes of a side share during a scan."""

from dataclasses import dataclass, field, replace

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.links import with_covariates
from rocs_ppl.blockmodel.numerics import log_product
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.reciprocity import lift
from rocs_ppl.gibbs.dense import masks
from rocs_ppl.gibbs.dense.padding import by_side, pad
from rocs_ppl.gibbs.dense.products import times
from rocs_ppl.gibbs.dense.visit import RowFit
from rocs_ppl.gibbs.target import Target

# The information that a link gives about a degree effect, p (1 - p) over p in a typical network.
_INFORMATION_PER_LINK = 0.6


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Table:
    """A side's partners. In a directed network each is there twice, as target and as source."""

    outcomes: Array
    """Node by partner: 1 for a link, -1 for a non-link, 0 if unknown."""
    weights: Array
    """W for each role, with this side's slots first."""
    gains: Array
    """Slot by partner: what joining the cluster adds to the predictor."""
    factors: Array
    """exp(gains), then exp(-gains)."""
    relevant: Array
    effects: Array
    intercept: Array
    effect_precision: Array
    offsets: Array | None
    """Node by partner: what the pair's covariates add to the predictor."""
    reciprocity: Array | None
    family: Family = field(metadata={"static": True})
    partners_move: bool = field(metadata={"static": True})
    gains_are_positive: bool = field(metadata={"static": True})

    @classmethod
    def of(cls, params: Parameters, target: Target, side: int) -> Table:
        design, covariates = target.design, target.engine.covariates
        roles, partners = design.roles_of(side), params.sides[-1 - side]
        weights = jnp.stack([(params.weights, params.weights.T)[role] for role in roles])
        gains = jnp.hstack([pad(matrix @ partners.memberships.T) for matrix in weights])
        priors, offsets = effect_priors(design, params.hyper), None
        if covariates is not None:
            offsets = with_covariates(jnp.zeros(()), params.hyper, covariates)
        return cls(
            target.engine.rows[side],
            weights,
            gains,
            _both_ways(gains),
            jnp.tile(pad(partners.relevant), len(roles)),
            jnp.hstack([pad(params.effects[-1 - role]) for role in roles]),
            params.intercept,
            jnp.asarray(sum(priors[role].precision for role in roles) if priors else jnp.inf),
            None if offsets is None else by_side(design.kind, offsets)[side],
            params.hyper.get("reciprocity"),
            design.family,
            partners_move=design.kind != "bipartite",
            gains_are_positive=design.has_positive_weights,
        )

    def open(self, node: Array) -> PairRow:
        outcomes = self.outcomes[node] * self.relevant
        links = (outcomes > 0).astype(float)
        degree, on_links = links.sum(), times(self.gains, links)
        shifts = on_links / (degree + self.effect_precision / _INFORMATION_PER_LINK)
        odds_ratios = None
        if self.reciprocity is not None:
            odds_ratios = jnp.exp(self.reciprocity * jnp.multiply(*jnp.split(outcomes, 2)))
        return (OddsRow if self.family.is_log_odds else PairRow)(
            self,
            outcomes,
            self.effects if self.offsets is None else self.effects + self.offsets[node],
            shifts,
            _both_ways(-shifts),
            on_links if self.gains_are_positive else jnp.inf,
            (degree, jnp.abs(outcomes).sum()),
            odds_ratios,
        )

    def close(self, node: Array, memberships: Array, relevant: Array, effects: Array) -> Table:
        """Record the node's new values for the nodes that follow."""
        if not self.partners_move:
            return self
        table, width = self, len(self.relevant) // len(self.weights)
        for role, matrix in enumerate(self.weights):
            partner, gains = node + role * width, times(matrix, memberships)
            table = replace(
                table,
                gains=table.gains.at[:, partner].set(gains),
                factors=table.factors.at[..., partner].set(_both_ways(gains)),
                relevant=table.relevant.at[partner].set(relevant),
                effects=table.effects.at[partner].set(effects[-1 - role]),
            )
        return table


@dataclass(frozen=True)
class PairRow:
    """A `RowLikelihood` that holds each pair's predictor."""

    table: Table
    outcomes: Array
    fixed: Array
    """By partner, its degree effect and the pair's offset."""
    shifts: Array
    boosts: Array
    """What the shifts multiply `Table.factors` by."""
    ceilings: Array | float
    counts: tuple[Array, Array]
    odds_ratios: Array | None
    """Under reciprocity, between the outcomes of each partner's two directions."""

    def evaluate(self, memberships: Array, effects: Array) -> RowFit:
        return self._scored(self._predictors(memberships, effects))

    def toggle(self, fit: RowFit, slot: Array, sign: Array, shifted: Array | bool) -> RowFit:
        change = self.table.gains[slot] - jnp.where(shifted, self.shifts[slot], 0.0)
        return self._scored(fit.terms + sign * change)

    def _predictors(self, memberships: Array, effects: Array) -> Array:
        table = self.table
        own = jnp.repeat(effects, len(table.effects) // len(effects))
        affinities = masks.sum_of_rows(memberships > 0, table.gains)
        return table.family.predictor(affinities, table.intercept, own + self.fixed)

    def _scored(self, terms: Array) -> RowFit:
        log_liks = self.table.family.log_lik(self.outcomes, terms)
        return RowFit(log_liks.sum() + self._log_lift(jnp.exp(log_liks)), terms)

    def _log_lift(self, chances: Array) -> Array | float:
        if self.odds_ratios is None:
            return 0.0
        first, second = jnp.split(chances, 2)
        return log_product(lift(first, second, self.odds_ratios))


class OddsRow(PairRow):
    """Holds the odds against each pair's outcome, so that its log-likelihood is -log(1 + odds).

    A flip multiplies the odds by a cached exponential, and several terms share one logarithm. A
    product can overflow only where the data are all but impossible, and then rejects.
    """

    def evaluate(self, memberships: Array, effects: Array) -> RowFit:
        odds = jnp.exp(-self.outcomes * self._predictors(memberships, effects))
        return self._scored(jnp.where(self.outcomes == 0, 0.0, odds))

    def toggle(self, fit: RowFit, slot: Array, sign: Array, shifted: Array | bool) -> RowFit:
        leaving = (sign < 0).astype(int)
        rise, fall = (
            self.table.factors[way, slot] * jnp.where(shifted, self.boosts[way, slot], 1.0)
            for way in (leaving, 1 - leaving)
        )
        return self._scored(fit.terms * jnp.where(self.outcomes > 0, fall, rise))

    def _scored(self, terms: Array) -> RowFit:
        return RowFit(self._log_lift(1 / (1 + terms)) - log_product(1 + terms), terms)


def _both_ways(logs: Array) -> Array:
    """exp(logs), then exp(-logs). XLA would take the exponentials of a stack one at a time."""
    return jnp.exp(jnp.tensordot(jnp.array([1.0, -1.0]), logs, 0))
