"""The pairs of relevant nodes under a family whose predictor is the sum of their terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jax import Array

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.reciprocity import log_lift


@dataclass(frozen=True)
class Outcomes:
    """Their likelihood, for given memberships. An engine's subclass lays the pairs out."""

    engine: Any
    design: Design
    params: Parameters
    values: Array
    """By pair, its `coded` outcome."""
    covariates: Array | None = None

    @property
    def num_steps(self) -> int:
        """Of a Hamiltonian trajectory."""
        raise NotImplementedError

    def predictors(self, moved: Parameters) -> Array:
        """By pair, under parameters with the same memberships."""
        raise NotImplementedError

    def reverse(self, by_pair: Array) -> Array:
        """Each pair's value for the other direction."""
        raise NotImplementedError

    def total(self, by_pair: Array) -> Array:
        raise NotImplementedError

    def sums(self, by_pair: Array) -> tuple[Array, tuple[Array, ...]]:
        """Over the pairs that each entry of W governs, and by role over each node's."""
        raise NotImplementedError

    def log_lik(self, predictors: Array, hyper: Mapping[str, Array]) -> Array:
        terms = self.design.family.log_lik(self.values, predictors)
        if "reciprocity" in hyper:
            agreement = self.values * self.reverse(self.values)
            terms += log_lift(terms, self.reverse(terms), hyper["reciprocity"] * agreement) / 2
        return self.total(terms)


class PairwiseEngine:
    """An engine that holds each pair's outcome."""

    def structure(self, params: Parameters, design: Design) -> Outcomes:
        raise NotImplementedError

    def structure_log_lik(self, params: Parameters, design: Design) -> Array:
        outcomes = self.structure(params, design)
        return outcomes.log_lik(outcomes.predictors(params), params.hyper)
