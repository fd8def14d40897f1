"""From a similarity to the weight that one node's vote has with another.

Node n hears node j with weight (S_nj + 0.01)^tau, scaled so that its weights have the mean
(1 + tau) / c. Scaling by node lets one that is unlike all others still follow its nearest ones.
The mean rises with the sharpness tau because fewer votes then count: were they light too, every
node that arrives before its close neighbours would open clusters of its own.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.design import SideSites

_OFFSET = 0.01


class Smoothing(NamedTuple):
    concentration: Any
    """The buffet's c: without a similarity, a vote weighs 1 / c."""
    sharpness: Any = None
    """None if the similarity counts as it is given."""

    @classmethod
    def of(cls, hyper: Mapping[str, Any], side: SideSites) -> Smoothing:
        return cls(hyper.get("concentration", 1.0), hyper.get(side.sharpness))

    def sharpened(self, similarity: Any, largest: Any) -> Array:
        """Relative to the ``largest`` that the node hears, so that not all of them underflow."""
        if self.sharpness is None:
            return jnp.asarray(similarity)
        return jnp.exp(self.sharpness * jnp.log((similarity + _OFFSET) / (largest + _OFFSET)))

    def scale(self, mean: Any) -> Any:
        """What turns a node's `sharpened` similarities, which have this mean, into weights."""
        gain = jnp.ones_like(mean) if self.sharpness is None else (1 + self.sharpness) / mean
        return gain / self.concentration

    def among(self, similarity: Any, count: Any = None) -> Array:
        """The `weights` where each node hears all others, or only the first ``count`` take part."""
        nodes = jnp.arange(len(similarity))
        takes_part = jnp.maximum(nodes[:, None], nodes) < (len(nodes) if count is None else count)
        return self.weights(similarity, takes_part & (nodes[:, None] != nodes))

    def weights(self, similarity: Any, voters: Any) -> Array:
        """A row of weights for each row of similarities, over the ``voters`` that it hears."""
        heard = jnp.where(voters, similarity, 0.0)
        sharpened = voters * self.sharpened(heard, heard.max(-1, keepdims=True))
        total, count = (x.sum(-1, keepdims=True) for x in (sharpened, voters))
        return sharpened * self.scale(jnp.where(count > 0, total / count, 1.0))
