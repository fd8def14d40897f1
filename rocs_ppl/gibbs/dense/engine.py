"""The known pairs of a network as matrices."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.families.family import coded
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.data.kinds import Kind
from rocs_ppl.gibbs import shapes
from rocs_ppl.gibbs.dense import interactions, node_scan, order
from rocs_ppl.gibbs.dense.cells import Cells
from rocs_ppl.gibbs.dense.padding import by_side
from rocs_ppl.gibbs.move import Move, scans, sometimes
from rocs_ppl.gibbs.moves import centring, hamiltonian
from rocs_ppl.gibbs.outcomes import PairwiseEngine
from rocs_ppl.gibbs.target import BuffetTerms


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class DenseEngine(PairwiseEngine):
    """An `Engine` for any family whose predictor is the sum of a pair's terms."""

    outcomes: Array
    """Row by column, `coded`."""
    rows: tuple[Array, ...]
    """The outcomes as each side's `rows.Table` reads them."""
    similarities: tuple[Any, ...]
    covariates: Array | None
    """By covariate, row and column."""
    share: float = field(metadata={"static": True})
    """The weight of a cell: one half if undirected, where a pair has two."""
    sizes: tuple[Any, ...] | None = None
    has_batch_form: ClassVar[bool] = True

    @classmethod
    def of(
        cls, kind: Kind, links: Any, known: Any, similarities: Any, covariates: Any = None
    ) -> DenseEngine:
        """From Boolean matrices, NumPy's or JAX's."""
        xp = links.__array_namespace__()
        outcomes = coded(links, known).astype(jnp.result_type(float))
        if kind == "undirected":
            outcomes = xp.triu(outcomes, 1) + xp.triu(outcomes, 1).T
        share = 0.5 if kind == "undirected" else 1.0
        return cls(outcomes, by_side(kind, outcomes), tuple(similarities), covariates, share)

    @property
    def num_partners(self) -> int:
        """The pairs that a visit to a node reads, on the side where they are fewer."""
        return min(rows.shape[1] for rows in self.rows)

    def padded(self, kind: Kind) -> DenseEngine:
        sizes, given = self.outcomes.shape, self.covariates
        shape = shapes.rounded_up(sizes)
        outcomes = shapes.resized(self.outcomes, shape)
        similarities = [
            None if side is None else shapes.resized(side, (size, size))
            for side, size in zip(self.similarities, shape, strict=False)
        ]
        covariates = None if given is None else shapes.resized(given, (len(given), *shape))
        engine = self.of(kind, outcomes > 0, outcomes != 0, similarities, covariates)
        return replace(engine, sizes=tuple(map(np.int32, sizes)))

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

    def noise_counts(self, params: Parameters) -> tuple[Array, Array]:
        noise = self.outcomes - self._of_relevant(params)
        pairs = jnp.abs(noise).sum(1).sum()
        return self.share * (pairs + noise.sum(1).sum()) / 2, self.share * pairs

    def buffet_terms(self, params: Parameters, design: Design, side: int) -> BuffetTerms:
        memberships, _, arrival = params.sides[side]
        assert arrival is not None
        weights = self.voting_weights(params, design, side)
        votes, totals = buffet.tally(memberships.T, buffet.influence(weights, arrival))
        return BuffetTerms(buffet.smoothed_log_weights(memberships.T, votes, totals), totals)

    def voting_weights(self, params: Parameters, design: Design, side: int) -> Array:
        """Of a side that has a similarity, at the current sharpness."""
        smoothing = Smoothing.of(params.hyper, design.sides[side])
        count = None if self.sizes is None else self.sizes[side]
        return buffet.voting_weights(smoothing.among(self.similarities[side], count))

    def _of_relevant(self, params: Parameters) -> Array:
        return self.outcomes * params.sides[0].relevant[:, None] * params.sides[-1].relevant
