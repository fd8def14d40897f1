"""The prior of W, given the hyperparameters."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel.design import Design


class Group(NamedTuple):
    """The scalars that govern some entries of W. If the model lacks one, a mean is 0, a share 1."""

    mean: str
    scale: str
    share: str = ""


def groups(design: Design) -> tuple[Group, Group]:
    """The scalars of the entries within a cluster, and of those between two."""
    if design.is_sparse:
        between = Group("strength_mean", "strength_scale", "interaction_share")
        within, is_apart = between._replace(share="cohesion_share"), "cohesion_share"
    else:
        between = Group("log_weight_mean", "weight_scale")
        within, is_apart = Group("within_mean", "within_scale"), "within_mean"
    return within if is_apart in design.priors else between, between


class WeightPrior(NamedTuple):
    """An entry is in use with probability ``share``, and then has a normal *position*."""

    slab: dist.Normal
    share: Array | None
    """None if every entry is in use."""
    is_positive: bool
    """Whether a position is the logarithm of the weight, and not the weight itself."""

    @classmethod
    def of(cls, design: Design, hyper: Mapping[str, Array], capacity: int) -> WeightPrior:
        is_within = jnp.ones(capacity, bool) if design.diagonal else jnp.eye(capacity, dtype=bool)
        within, between = groups(design)

        def spread(field: str) -> Array:
            own, other = (hyper.get(getattr(group, field), 0.0) for group in (within, between))
            return jnp.where(is_within, own, other).astype(float)

        slab = dist.Normal(spread("mean"), spread("scale"), validate_args=False)
        share = spread("share") if between.share in hyper else None
        return cls(slab, share, design.has_positive_weights)

    def in_use(self, weights: Array) -> Array:
        return jnp.ones(weights.shape, bool) if self.share is None else weights > 0

    def positions(self, weights: Array) -> Array:
        """Zero for an entry that is not in use."""
        return jnp.log(jnp.where(self.in_use(weights), weights, 1)) if self.is_positive else weights

    def values(self, positions: Array) -> Array:
        return jnp.exp(positions) if self.is_positive else positions

    def distribution(self) -> dist.Distribution:
        if not self.is_positive:
            return self.slab
        slab = dist.LogNormal(self.slab.loc, self.slab.scale, validate_args=False)
        return slab if self.share is None else SpikeAndSlab(self.share, slab)


class SpikeAndSlab(dist.Distribution):
    """Zero, or with probability ``share`` a draw of the positive distribution ``slab``."""

    support = dist.constraints.nonnegative
    pytree_data_fields: ClassVar = ("share", "slab")

    def __init__(self, share: Array, slab: dist.Distribution) -> None:
        self.share, self.slab = share, slab
        super().__init__(slab.batch_shape, validate_args=False)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        coin_key, slab_key = jax.random.split(key)
        in_use = jax.random.bernoulli(coin_key, self.share, sample_shape + self.batch_shape)
        return in_use * self.slab.sample(slab_key, sample_shape)

    def log_prob(self, value: Any) -> Array:
        in_use = jnp.log(self.share) + self.slab.log_prob(jnp.where(value > 0, value, 1.0))
        return jnp.where(value > 0, in_use, jnp.log1p(-self.share))


def mirrored(design: Design, weights: Array) -> Array:
    """W as the model reads it: an undirected network's takes the upper triangle twice."""
    if design.kind != "undirected" or design.diagonal:
        return weights
    return jnp.where(jnp.tri(len(weights), dtype=bool), weights.T, weights)
