"""A link with probability sigmoid(intercept + a_n + b_m + u_n W v_m)."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.families.family import Family


class Logistic(Family):
    name = "logistic"
    scale = "log-odds"
    is_log_odds = True

    def probability(self, predictor: Array) -> Array:
        return jax.nn.sigmoid(predictor)

    def log_lik(self, outcomes: Array, predictor: Array) -> Array:
        margins = outcomes * predictor
        terms = jnp.minimum(margins, 0) - jnp.log(1 + jnp.exp(-jnp.abs(margins)))
        return jnp.abs(outcomes) * terms

    def residuals(self, outcomes: Array, predictor: Array) -> Array:
        return outcomes / (1 + jnp.exp(outcomes * predictor))
