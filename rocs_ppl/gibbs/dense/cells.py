"""All pairs at once, as the cells of a matrix. An undirected pair has two."""

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.links import with_covariates
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.outcomes import Outcomes


class Cells(Outcomes):
    @property
    def num_steps(self) -> int:
        """Steps are cheap beside the node scan in a small network, and not in a large one."""
        return min(max(round(500 / self.values.size**0.5), 3), 10)

    def predictors(self, moved: Parameters) -> Array:
        """Two more columns in the product spare a pass over it."""
        sources, targets = (moved.sides[end].memberships for end in (0, -1))
        own = moved.intercept + moved.effects[0]
        left = jnp.column_stack([sources @ moved.weights, own, jnp.ones(len(sources))])
        sums = left @ jnp.column_stack([targets, jnp.ones(len(targets)), moved.effects[-1]]).T
        return with_covariates(sums, moved.hyper, self.covariates)

    def reverse(self, by_pair: Array) -> Array:
        return by_pair.T

    def total(self, by_pair: Array) -> Array:
        return self.engine.share * by_pair.sum(1).sum()

    def sums(self, by_pair: Array) -> tuple[Array, tuple[Array, ...]]:
        sources, targets = (self.params.sides[end].memberships for end in (0, -1))
        sums = by_pair @ jnp.column_stack([targets, jnp.ones(len(targets))])
        blocks, by_source = sources.T @ sums[:, :-1], sums[:, -1]
        if self.design.kind == "undirected":
            return blocks * (1 - jnp.eye(len(blocks)) / 2), (by_source,)
        return blocks, (by_source, by_pair.sum(0))
