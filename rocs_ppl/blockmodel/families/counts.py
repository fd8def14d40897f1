"""A count that adds up bursts: each event of the Poisson link brings a log-series number.

With rate lambda and dispersion c, that is a negative binomial of shape lambda / c whose variance is
exp(c) times its mean. It is zero with probability exp(-lambda), so a link means what it does under
the Poisson link. A pair with a noise node has one burst or none.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array
from scipy import special

from rocs_ppl.blockmodel.families.family import Prior
from rocs_ppl.blockmodel.families.poisson import Poisson
from rocs_ppl.blockmodel.numerics import log_beta
from rocs_ppl.data.kinds import Kind

# A negative binomial of this shape, given that it is not zero, is one burst.
_ONE_BURST = 1e-8


class Counts(Poisson):
    name = "negative binomial"
    outcome = "count"
    stops_at_first_event = False

    def distribution(
        self, predictor: Array, is_noise: Array | None, hyper: Mapping[str, Array]
    ) -> Bursts:
        is_noise = jnp.array(False) if is_noise is None else is_noise
        return Bursts(predictor, hyper["dispersion"], is_noise, hyper.get("noise_rate", 0.5))

    def link_term(self, rates: Array, values: Any, hyper: Mapping[str, Array]) -> Array:
        return _over_one_burst(values, rates, hyper["dispersion"])

    def value_term(self, values: Any, hyper: Mapping[str, Array]) -> Array:
        return burst_log_prob(values, hyper["dispersion"])

    def sparse_priors(self, kind: Kind) -> dict[str, Prior]:
        """Counts say more about each pair than links do, so they can tell more weights apart."""
        # At a higher rate, noise would take the quiet nodes, whose few contacts do have a pattern.
        own = {"noise_rate": dist.Beta(1.0, 200.0), "effect_tail": 10.0}
        shares = {} if kind == "bipartite" else {"interaction_share": dist.Beta(40.0, 160.0)}
        return super().sparse_priors(kind) | own | shares

    def weak_priors(self) -> dict[str, Prior]:
        return super().weak_priors() | {"dispersion": dist.Gamma(2.0, 1.0)}


class Bursts(dist.Distribution):
    """The count of each pair."""

    support = dist.constraints.nonnegative_integer
    pytree_data_fields: ClassVar = ("rate", "dispersion", "is_noise", "noise_rate")

    def __init__(self, rate: Any, dispersion: Any, is_noise: Any, noise_rate: Any) -> None:
        self.rate, self.dispersion = rate, dispersion
        self.is_noise, self.noise_rate = is_noise, noise_rate
        super().__init__(jnp.shape(rate), validate_args=False)

    @property
    def mean(self) -> Array:
        events = jnp.where(self.is_noise, self.noise_rate, self.rate)
        return events * jnp.expm1(self.dispersion) / self.dispersion

    def log_prob(self, value: Any) -> Array:
        some, rate = jnp.maximum(value, 1.0), jnp.where(self.is_noise, 1.0, self.rate)
        structure = jnp.where(value > 0, _over_one_burst(some, rate, self.dispersion), 0.0) - rate
        noise = jnp.where(value > 0, jnp.log(self.noise_rate), jnp.log1p(-self.noise_rate))
        burst = jnp.where(value > 0, burst_log_prob(some, self.dispersion), 0.0)
        return jnp.where(self.is_noise, noise, structure) + burst

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        shape, (gamma_key, count_key, key) = self.shape(sample_shape), jax.random.split(key, 3)
        gamma = jax.random.gamma(gamma_key, self.rate / self.dispersion, shape)
        structure = jax.random.poisson(count_key, gamma * jnp.expm1(self.dispersion))
        # A log-series number is a geometric one whose parameter is random.
        coin, mixing, uniform = jax.random.uniform(key, (3, *shape), minval=1e-12)
        burst = 1 + jnp.log(uniform) // jnp.log(-jnp.expm1(-self.dispersion * mixing))
        return jnp.where(self.is_noise, (coin < self.noise_rate) * burst.astype(int), structure)

    def exceeds(self, value: np.ndarray) -> np.ndarray:
        """P(count > value), on the host and in double precision."""
        rate, spread = np.asarray(self.rate, float), np.asarray(self.dispersion, float)
        shape = np.where(self.is_noise, _ONE_BURST, np.maximum(rate / spread, 1e-300))
        tail = special.betainc(value + 1, shape, -np.expm1(-spread))
        return np.where(self.is_noise, self.noise_rate * tail / (shape * spread), tail)


def burst_log_prob(values: Any, dispersion: Any) -> Array:
    """The log-series distribution."""
    return values * jnp.log1p(-jnp.exp(-dispersion)) - jnp.log(values * dispersion)


def draw_bursts(rng: np.random.Generator, count: int, dispersion: Any) -> np.ndarray:
    return rng.logseries(-np.expm1(-float(dispersion)), count)


def _over_one_burst(values: Any, rates: Array, dispersion: Array) -> Array:
    """log P(value) - log P(0), less `burst_log_prob`. For a value of 1 it is log lambda."""
    return jnp.log(dispersion) - log_beta(values, rates / dispersion)
