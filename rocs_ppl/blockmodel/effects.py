"""The prior of the degree effects, given the hyperparameters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel.design import Design


class EffectPrior(NamedTuple):
    """Student's t, whose tails can hold a hub, or else normal."""

    scale: Array
    tail: Any = None
    """The degrees of freedom, as a plain number."""

    def distribution(self) -> dist.Distribution:
        if self.tail is None:
            return dist.Normal(0.0, self.scale, validate_args=False)
        return dist.StudentT(self.tail, 0.0, self.scale, validate_args=False)

    def log_kernel(self, effects: Array) -> Array:
        """The log density, less its value at zero, which inner loops have no time for."""
        squares = (effects / self.scale) ** 2
        if self.tail is None:
            return -squares / 2
        return -(self.tail + 1) / 2 * jnp.log(1 + squares / self.tail)

    @property
    def precision(self) -> Array:
        """About how sharply the prior holds an effect. It only tunes proposals."""
        return self.scale**-2


def effect_priors(design: Design, hyper: Mapping[str, Array]) -> tuple[EffectPrior, ...]:
    """By role. Without degree effects there are none."""
    tail = design.priors.get("effect_tail")
    names = [role.effect_scale for role in design.roles if design.has_effects]
    return tuple(EffectPrior(hyper[name], tail) for name in names)
