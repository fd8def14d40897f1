"""The two directions of a pair, with their own probabilities and an odds ratio between them.

This is Plackett's distribution. Each direction keeps its probability at any odds ratio, so
one whose reverse is unknown needs no correction. The `reciprocity` is the ratio's logarithm.
"""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel.families.family import coded


def lift(first: Any, second: Any, odds_ratio: Any) -> Array:
    """The probability that two events both happen, over the product of their own.

    It is the root of a quadratic. Each branch avoids a difference that would lose all its digits,
    and with them the bound of 1 on a likelihood.
    """
    high, low, excess = jnp.maximum(first, second), jnp.minimum(first, second), odds_ratio - 1
    linear, both = (1 - high) - low + odds_ratio * (high + low), high * low
    just_one = high * (1 - low) + low * (1 - high)
    rising = 1 + 2 * excess * just_one + (excess * (high - low)) ** 2
    root = jnp.sqrt(jnp.where(excess > 0, rising, linear**2 - 4 * odds_ratio * excess * both))
    above = jnp.where(linear < 0, root - linear, 2 * odds_ratio)
    return above / jnp.where(linear < 0, -2 * excess * both, root + linear)


def log_lift(terms: Array, reverse_terms: Array, log_odds_ratio: Array) -> Array:
    """What a pair adds to the log-likelihoods of its two directions.

    The odds ratio is that of the outcomes that were seen, so it is inverted where they differ.
    """
    return jnp.log(lift(jnp.exp(terms), jnp.exp(reverse_terms), jnp.exp(log_odds_ratio)))


def given_reverse(chance: Any, reverse_chance: Any, reverse: Any, reciprocity: Any) -> Array:
    """P(link), given the `coded` outcome of the other direction."""
    seen = jnp.where(reverse > 0, reverse_chance, 1 - reverse_chance)
    return jnp.minimum(chance * lift(chance, seen, jnp.exp(reverse * reciprocity)), 1.0)


class Reciprocated(dist.Distribution):
    """A square matrix of 0 and 1, of which only the ``known`` cells are scored."""

    support = dist.constraints.independent(dist.constraints.boolean, 2)
    pytree_data_fields: ClassVar = ("chances", "reciprocity", "known")

    def __init__(self, chances: Array, reciprocity: Array, known: Array) -> None:
        self.chances, self.reciprocity, self.known = chances, reciprocity, known
        super().__init__(event_shape=jnp.shape(chances), validate_args=False)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        uniforms = jax.random.uniform(key, self.shape(sample_shape))
        first = jnp.triu(jnp.where(uniforms < self.chances, 1, -1), 1)
        chances = given_reverse(self.chances, self.chances.T, first.mT, self.reciprocity)
        return (uniforms < chances).astype(int)

    def log_prob(self, value: Any) -> Array:
        terms = jnp.where(self.known, dist.Bernoulli(self.chances).log_prob(value), 0.0)
        outcomes = coded(value, self.known)
        lifts = log_lift(terms, terms.mT, self.reciprocity * outcomes * outcomes.mT)
        return jnp.sum(terms + lifts / 2, (-2, -1))
