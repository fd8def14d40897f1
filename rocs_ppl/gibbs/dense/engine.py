"""The known pairs of a network as matrices."""

from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.data.kinds import Kind
from rocs_ppl.gibbs.dense import interactions, node_scan, order, tallies
from rocs_ppl.gibbs.dense.cells import Cells
from rocs_ppl.gibbs.dense.padding import by_side
from rocs_ppl.gibbs.move import Move, scans, sometimes
from rocs_ppl.gibbs.moves import centring, hamiltonian
from rocs_ppl.gibbs.target import BuffetTerms


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class DenseEngine:
    """An `Engine` for any family whose predictor is the sum of a pair's terms."""

    outcomes: Array
    """Row by column: 1 for a link, -1 for a non-link, 0 if unknown."""
    rows: tuple[Array, ...]
    """The outcomes as each side's `rows.Table` reads them."""
    similarities: tuple[Any, ...]
    covariates: Array | None
    """By covariate, row and column."""
    share: float = field(metadata={"static": True})
    """The weight of a cell: one half if undirected, where a pair has two."""

    @classmethod
    def of(
        cls, kind: Kind, links: Any, known: Any, similarities: Any, covariates: Any = None
    ) -> "DenseEngine":
        """From Boolean matrices, NumPy's or JAX's."""
        xp = links.__array_namespace__()
        outcomes = xp.where(known, xp.where(links, 1, -1), 0).astype(jnp.result_type(float))
        if kind == "undirected":
            outcomes = xp.triu(outcomes, 1) + xp.triu(outcomes, 1).T
        share = 0.5 if kind == "undirected" else 1.0
        return cls(outcomes, by_side(kind, outcomes), tuple(similarities), covariates, share)

    def moves(self, design: Design) -> list[Move]:
        found = scans(node_scan.step, order.step, self.similarities)
        if not design.is_sparse:
            return [*found, hamiltonian.step, centring.step]
        # Memberships are what mixes slowly, and these two would cost as much as their scan.
        return [
            *found,
            sometimes(1 / 3, interactions.step, "interactions"),
            sometimes(1 / 2, hamiltonian.step, "hamiltonian"),
            centring.step,
        ]

    def structure(self, params: Parameters, design: Design) -> Cells:
        return Cells(self, design, params, self._of_relevant(params), self.covariates)

    def structure_log_lik(self, params: Parameters, design: Design) -> Array:
        cells = self.structure(params, design)
        return cells.log_lik(cells.predictors(params), params.hyper)

    def noise_counts(self, params: Parameters) -> tuple[Array, Array]:
        noise = self.outcomes - self._of_relevant(params)
        pairs = jnp.abs(noise).sum(1).sum()
        return self.share * (pairs + noise.sum(1).sum()) / 2, self.share * pairs

    def buffet_terms(self, params: Parameters, design: Design, side: int) -> BuffetTerms:
        memberships, _, arrival = params.sides[side]
        assert arrival is not None
        weights = tallies.voting_weights(params, design, self.similarities, side)
        votes, totals = buffet.tally(memberships.T, buffet.influence(weights, arrival))
        return BuffetTerms(buffet.smoothed_log_weights(memberships.T, votes, totals), totals)

    def _of_relevant(self, params: Parameters) -> Array:
        return self.outcomes * params.sides[0].relevant[:, None] * params.sides[-1].relevant
