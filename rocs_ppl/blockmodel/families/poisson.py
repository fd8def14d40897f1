"""A link wherever a Poisson process of rate theta_n theta_m (b + u_n W v_m) has an event."""

from collections.abc import Mapping
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel.families.family import Family, Prior
from rocs_ppl.data.kinds import Kind


class Poisson(Family):
    """The degree effects are log theta and the intercept log b. Large networks have low rates."""

    name = "poisson"
    scale = "rate"
    adds_rates = True
    stops_at_first_event: ClassVar[bool] = True
    """Whether later events leave no trace, so that a linked pair's rate is no exposure."""

    def predictor(self, affinity: Any, intercept: Any, effects: Any) -> Array:
        return jnp.exp(effects) * (jnp.exp(intercept) + affinity)

    def probability(self, predictor: Array) -> Array:
        return -jnp.expm1(-predictor)

    def link_term(self, rates: Array, values: Any, hyper: Mapping[str, Array]) -> Array:
        """A linked pair's log-likelihood, less `value_term` and what its exposure costs."""
        return jnp.log(self.probability(rates))

    def value_term(self, values: Any, hyper: Mapping[str, Array]) -> Array:
        """If links have values, the part that is the same at any rate and with a noise node."""
        raise NotImplementedError

    def from_rates(self, rates: np.ndarray, background: float) -> tuple[np.ndarray, float]:
        return rates, np.log(background)

    def sparse_priors(self, kind: Kind) -> dict[str, Prior]:
        return super().sparse_priors(kind) | {
            "alpha": dist.Gamma(1.0, 1.0),
            "effect_tail": 4.0,
            "strength_mean": dist.Normal(-1.0, 3.0),
            "strength_scale": dist.Gamma(8.0, 6.0),
        }

    def full_priors(self, kind: Kind, has_intercept: bool) -> dict[str, Prior]:
        return super().full_priors(kind, has_intercept=False) | {
            "log_weight_mean": dist.Normal(-3.0, 4.0),
            "within_mean": dist.Normal(-1.0, 3.0),
        }

    def weak_priors(self) -> dict[str, Prior]:
        priors = super().weak_priors() | {"intercept": dist.Normal(-6.0, 4.0)}
        del priors["coefficient"]
        return priors
