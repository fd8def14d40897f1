"""The posterior predictive distribution of a pair's value: a link or none, a count, or a sign."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pandas as pd
from jax import Array
from scipy import special

from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.data.values import MAX_COUNT
from rocs_ppl.posterior.probabilities import credible_intervals, pair_draws
from rocs_ppl.posterior.samples import Samples

_CELLS_AT_ONCE = 1 << 21
_MOST_INTERVAL_DRAWS = 200


@dataclass(frozen=True)
class _Predictor(Family):
    """Stands in for a family, so that `pair_draws` gives its predictor."""

    family: Family

    def predictor(self, affinity: Any, intercept: Any, effects: Any) -> Array:
        return self.family.predictor(affinity, intercept, effects)

    def probability(self, predictor: Array) -> Array:
        return predictor


class _Signed(NamedTuple):
    """A value of -1, 0 or 1."""

    link: Any
    positive: Any
    """Its probability if there is a link."""

    def log_prob(self, value: Array) -> Array:
        sign = jnp.where(value == 0, 0.0, dist.Bernoulli(self.positive).log_prob(1 * (value > 0)))
        return dist.Bernoulli(self.link).log_prob(abs(value)) + sign


def predictors(samples: Samples, rows: np.ndarray, columns: np.ndarray) -> tuple[Any, Any]:
    """By draw, counted through the chains, and pair: the predictor, and whether it is noise."""
    terms, sides = (
        pair_draws(samples, rows, columns, _Predictor(samples.family)),
        samples.packed.sides,
    )
    both = sides[0].relevant[..., rows] & sides[-1].relevant[..., columns]
    return terms.reshape(samples.log_lik.size, -1), ~both.reshape(samples.log_lik.size, -1)


def means(samples: Samples, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """By pair. That of a sign is given a link, which tells for the draws that expect one."""
    found = np.empty(len(rows))
    for part, outcome in _outcomes(samples, rows, columns):
        if isinstance(outcome, _Signed):
            weights = outcome.link.astype(float) + 1e-300
            found[part] = np.average(2.0 * outcome.positive - 1, axis=0, weights=weights)
        else:
            found[part] = np.mean(np.asarray(outcome.mean, float), axis=0)
    return found


def log_liks(
    samples: Samples, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """By draw, counted through the chains, and pair."""
    found = np.empty((samples.log_lik.size, len(rows)))
    for part, outcome in _outcomes(samples, rows, columns):
        found[:, part] = _log_prob(outcome, values[part])
    return found


def log_predictive(
    samples: Samples, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """By pair."""
    found = np.empty(len(rows))
    for part, outcome in _outcomes(samples, rows, columns):
        found[part] = special.logsumexp(np.asarray(_log_prob(outcome, values[part]), float), axis=0)
    return found - np.log(samples.log_lik.size)


def intervals(samples: Samples, rows: np.ndarray, columns: np.ndarray, mass: float) -> np.ndarray:
    """The ends of a count's central predictive interval, or else of the mean's credible one."""
    if samples.family.outcome == "sign":
        return 2 * credible_intervals(samples.signs, rows, columns, mass) - 1
    if samples.family.outcome == "binary":
        return credible_intervals(samples, rows, columns, mass)
    found = np.empty((2, len(rows)), int)
    stride = -(-samples.log_lik.size // _MOST_INTERVAL_DRAWS)
    for part, outcome in _outcomes(samples, rows, columns, stride):
        found[:, part] = [_quantiles(outcome, tail) for tail in ((1 + mass) / 2, (1 - mass) / 2)]
    return found


def with_interval(means: np.ndarray, ends: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"mean": means, "lower": ends[0], "upper": ends[1]})


def one_for_each(rows: np.ndarray, values: Any) -> np.ndarray:
    """The values that a user gave for some pairs."""
    if (found := np.asarray(values, float)).shape != rows.shape:
        raise ValueError(f"{len(rows):,} pairs need as many values, not {found.shape}.")
    return found


def _quantiles(outcome: Any, tail: float) -> np.ndarray:
    """The least counts that are exceeded with at most this probability: double, then halve."""
    low, high = np.full(outcome.batch_shape[1], -1), np.full(outcome.batch_shape[1], MAX_COUNT)
    while len(active := np.flatnonzero(high - low > 1)):
        middle = np.minimum((low + high) // 2, 2 * low + 2)[active]
        part = jax.tree.map(lambda x: x[:, active] if np.shape(x)[1:] > (1,) else x, outcome)
        is_enough = part.exceeds(middle).mean(0) <= tail
        high[active[is_enough]], low[active[~is_enough]] = middle[is_enough], middle[~is_enough]
    return high


def _outcomes(
    samples: Samples, rows: np.ndarray, columns: np.ndarray, stride: int = 1
) -> Iterator[tuple[slice, Any]]:
    """Yield some of the pairs, and their distribution by draw and pair."""
    count = samples.log_lik.size
    hyper = {name: x.reshape(count, 1)[::stride] for name, x in samples.packed.hyper.items()}
    step = max(1, _CELLS_AT_ONCE // count)
    for part in (slice(start, start + step) for start in range(0, len(rows), step)):
        ends = rows[part], columns[part]
        if samples.family.outcome == "count":
            terms, is_noise = (x[::stride] for x in predictors(samples, *ends))
            noise = is_noise if "noise_rate" in hyper else None
            yield part, samples.family.distribution(terms, noise, hyper)
        elif samples.family.outcome == "sign":
            both = (pair_draws(x, *ends).reshape(count, -1) for x in (samples, samples.signs))
            yield part, _Signed(*both)
        else:
            yield part, dist.Bernoulli(pair_draws(samples, *ends).reshape(count, -1))


@jax.jit
def _log_prob(outcome: Any, values: Array) -> Array:
    return outcome.log_prob(values)
