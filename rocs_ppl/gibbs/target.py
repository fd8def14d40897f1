"""What the moves are given: a model, and a network in the layout of one engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.links import noise_log_likelihood
from rocs_ppl.blockmodel.parameters import SIGN, Parameters
from rocs_ppl.data.kinds import Kind
from rocs_ppl.gibbs.move import Move


class BuffetTerms(NamedTuple):
    """A side's memberships under a similarity."""

    log_weights: Array
    """Parts that add up to the log weights of all columns."""
    totals: Array
    """T_n."""


class Engine(Protocol):
    """A network laid out for sampling. It is a pytree of arrays."""

    has_batch_form: ClassVar[bool]
    """Whether its moves suit `batch.mapped`."""

    @property
    def similarities(self) -> tuple[Any, ...]:
        """By side: None, or the similarity in the engine's own form."""

    @property
    def sizes(self) -> tuple[Any, ...] | None:
        """How many rows and columns are real, if more nodes pad them."""

    def padded(self, kind: Kind) -> Engine:
        """The same network in one of few shapes: see `shapes`."""

    def moves(self, design: Design) -> Sequence[Move]:
        """Those that need this layout. `sweep` adds the others."""

    def structure_log_lik(self, params: Parameters, design: Design) -> Array:
        """The log-likelihood of the known pairs of relevant nodes, and of any link's count."""

    def noise_counts(self, params: Parameters) -> tuple[Array, Array]:
        """The links and the known pairs that have an irrelevant node."""

    def buffet_terms(self, params: Parameters, design: Design, side: int) -> BuffetTerms:
        """For a side that has a similarity."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Target:
    """A posterior to sample."""

    design: Design
    engine: Any
    """An `Engine`. Its own moves know which."""
    step_size: Array | float = 0.1

    def padded(self) -> Target:
        return replace(self, engine=self.engine.padded(self.design.kind))

    def size(self, params: Parameters, end: int) -> Any:
        """The real nodes of a side, or those that play a role."""
        sizes = self.engine.sizes
        return len(params.sides[-end].relevant) if sizes is None else sizes[end]

    def is_real(self, params: Parameters, end: int) -> Array:
        """By node, of a side or a role."""
        return jnp.arange(len(params.sides[-end].relevant)) < self.size(params, end)

    @property
    def smoothed(self) -> list[bool]:
        """By side, whether it has a similarity."""
        return [side is not None for side in self.engine.similarities]

    @property
    def signs(self) -> Target:
        """The posterior of the signs' own parameters."""
        return Target(self.design.parts[SIGN], self.engine.signs, self.step_size)

    def log_lik(self, params: Parameters) -> Array:
        """The log-likelihood of all the known pairs."""
        total = self.engine.structure_log_lik(params, self.design)
        if params.signs is not None:
            total += self.signs.log_lik(params.parts[SIGN])
        if self.design.has_relevance:
            counts = self.engine.noise_counts(params)
            total += noise_log_likelihood(params.hyper["noise_rate"], *counts)
        return total
