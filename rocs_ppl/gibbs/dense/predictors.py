"""The predictors of all pairs at once."""

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.links import with_covariates
from rocs_ppl.blockmodel.parameters import Parameters


def all_predictors(params: Parameters, covariates: Array | None) -> Array:
    """The sum of each pair's terms. Two more columns in the product spare a pass over it."""
    sources, targets = (params.sides[end].memberships for end in (0, -1))
    own = params.intercept + params.effects[0]
    left = jnp.column_stack([sources @ params.weights, own, jnp.ones(len(sources))])
    sums = left @ jnp.column_stack([targets, jnp.ones(len(targets)), params.effects[-1]]).T
    return with_covariates(sums, params.hyper, covariates)
