"""The mathematics of an outcome: how a pair's terms give its distribution, and their priors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.data.kinds import Kind, Outcome

type Prior = dist.Distribution | float
"""A distribution for a learned scalar, or the number that fixes it."""


def coded(is_link: Any, is_known: Any = True) -> Any:
    """Pairs' outcomes as 1 for a link, -1 for none, and 0 if unknown or left out."""
    return is_known * (2 * is_link - 1)


@dataclass(frozen=True)
class Family:
    """A link function of the sum of a pair's terms. A subclass needs `name` and `probability`."""

    name: ClassVar[str]
    outcome: ClassVar[Outcome] = "binary"
    scale: ClassVar[str] = "predictor"
    """What results call the `predictor`."""
    is_log_odds: ClassVar[bool] = False
    """Whether the predictor is the log-odds of a link, which spares a flip its exponentials."""
    adds_rates: ClassVar[bool] = False
    """Whether the predictor is a rate to which each entry of W adds. Pairs without a link then
    count only through sums, and the sparse engine serves the family. The dense one serves any
    whose predictor is the plain sum."""

    def predictor(self, affinity: Any, intercept: Any, effects: Any) -> Array:
        """Combine u_n W v_m, the intercept, and the sum of the two degree effects."""
        return intercept + effects + affinity

    def probability(self, predictor: Array) -> Array:
        """P(link) between relevant nodes."""
        raise NotImplementedError

    def link_probability(
        self, predictor: Array, is_noise: Array | None, hyper: Mapping[str, Array]
    ) -> Array:
        """P(link) of any pairs. ``is_noise`` is None in a model without relevance."""
        chance = self.probability(predictor)
        return chance if is_noise is None else jnp.where(is_noise, hyper["noise_rate"], chance)

    def distribution(
        self, predictor: Array, is_noise: Array | None, hyper: Mapping[str, Array]
    ) -> dist.Distribution:
        """Of the pairs' values."""
        return dist.Bernoulli(self.link_probability(predictor, is_noise, hyper))

    def log_lik(self, outcomes: Array, predictor: Array) -> Array:
        """By pair, of `coded` outcomes."""
        margin = jnp.finfo(predictor.dtype).eps
        chance = jnp.clip(self.probability(predictor), margin**2, 1 - margin)
        return jnp.abs(outcomes) * jnp.where(outcomes > 0, jnp.log(chance), jnp.log1p(-chance))

    def residuals(self, outcomes: Array, predictor: Array) -> Array:
        """The derivative of `log_lik` in the predictor."""
        return jax.grad(lambda values: self.log_lik(outcomes, values).sum())(predictor)

    def from_rates(self, rates: np.ndarray, background: float) -> tuple[np.ndarray, float]:
        """Roughly the weights and intercept that add these rates to a background. Starts use it."""
        background = max(background, np.exp(-6) * (np.median(rates) if len(rates) else 0))
        return np.log1p(rates / background).clip(0.5, 8.0), np.log(background)

    def sparse_priors(self, kind: Kind) -> dict[str, Prior]:
        """The default priors of the model whose W is sparse and nonnegative."""
        priors = self.weak_priors() | {
            "alpha": dist.Gamma(200.0, 180.0),
            "concentration": 4.0,
            # Or one hub would set the rate to its own density, and pass for noise.
            "noise_rate": dist.Beta(4.0, 200.0),
            "effect_scale": dist.Gamma(2.0, 2.0),
            "effect_tail": 10.0,
            "strength_mean": dist.Normal(0.8, 0.15),
            "strength_scale": dist.Gamma(16.0, 32.0),
            "interaction_share": dist.Beta(1.0, 20.0),
            "cohesion_share": dist.Beta(9.0, 1.0),
        }
        if kind != "bipartite":
            return priors
        # With no diagonal, one entry must lift a block from next to no links to nearly all.
        return priors | {
            "alpha": dist.Gamma(200.0, 80.0),
            "strength_mean": dist.Normal(1.5, 0.15),
            "interaction_share": dist.Beta(2.0, 10.0),
        }

    def full_priors(self, kind: Kind, has_intercept: bool) -> dict[str, Prior]:
        """The default priors of the model in which every entry of W is in use."""
        weak = self.weak_priors() | {
            "weight_scale": dist.HalfNormal(2.0),
            "within_mean": dist.Normal(2.0, 2.0),
            "within_scale": dist.HalfNormal(1.5),
        }
        if not has_intercept:
            return weak
        if kind == "bipartite":
            return weak | {"alpha": dist.Gamma(64.0, 16.0), "effect_scale": dist.Gamma(4.0, 8.0)}
        # Few strong clusters and many weak ones fit about equally well. Weak priors leave a long
        # ridge between them, which chains cross slowly. The concentration disfavours clusters of
        # nearly everyone, which only restate the intercept or the complement of a small cluster.
        return weak | {
            "alpha": dist.Gamma(40.0, 36.0),
            "concentration": 4.0,
            "effect_scale": dist.Gamma(4.0, 8.0),
            "weight_scale": dist.Gamma(400.0, 400.0),
            "within_mean": dist.Normal(2.5, 1.0),
            "within_scale": dist.Gamma(16.0, 8.0),
        }

    def weak_priors(self) -> dict[str, Prior]:
        """What every form of W starts from."""
        return {
            "alpha": dist.Gamma(1.0, 1.0),
            "sharpness": dist.Exponential(0.25),
            "relevance_rate": dist.Beta(1.0, 1.0),
            "noise_rate": dist.Beta(1.0, 9.0),
            "intercept": dist.Normal(-2.0, 4.0),
            "effect_scale": dist.HalfNormal(1.0),
            "coefficient": dist.Normal(0.0, 2.0),
        }
