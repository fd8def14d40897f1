"""The signs of the links, as the data of a logistic model."""

from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.families.family import coded
from rocs_ppl.blockmodel.links import with_covariates
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.data.kinds import Kind
from rocs_ppl.gibbs.outcomes import Outcomes, PairwiseEngine
from rocs_ppl.gibbs.sparse import pairs
from rocs_ppl.gibbs.sparse.nodes import by_node, clusters_of
from rocs_ppl.gibbs.sparse.partners import Partners


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class SignEngine(PairwiseEngine):
    """As much of an `Engine` as the moves on the signs' own parameters ask for."""

    links: Array
    """As in `SparseEngine`."""
    signs: Array
    """Zero for padding."""
    reverses: Array
    """By link, the row of the one that returns it, or else a row of padding."""
    mutual: Array
    """By link, that covariate."""
    partners: Partners
    """The links in either direction, with values that `decoded` reads."""
    size: int = field(metadata={"static": True})
    sizes: ClassVar[None] = None

    @classmethod
    def of(cls, kind: Kind, size: int, links: Any, signs: Any, unknown: Any) -> SignEngine:
        xp = links.__array_namespace__()

        def reverses_in(listed: Any) -> Any:
            keys, wanted = (
                x.astype(int) @ np.array([size + 1, 1]) for x in (listed, links[:, ::-1])
            )
            order = xp.argsort(keys)
            found = order[xp.minimum(xp.searchsorted(keys[order], wanted), len(keys) - 1)]
            return xp.where(keys[found] == wanted, found, len(keys) - 1).astype(links.dtype)

        reverses, is_open = reverses_in(links), unknown[reverses_in(unknown), 0] < size
        forth, back = (3 * x + y + is_open / 2 for x, y in permutations([signs, signs[reverses]]))
        values = xp.concatenate([forth, forth if kind == "undirected" else back]).astype(
            signs.dtype
        )
        partners = Partners.of(xp.concatenate([links, links[:, ::-1]]), size, values)
        mutual = coded(abs(signs[reverses]), ~is_open)
        return cls(links, signs, reverses, mutual, partners, size)

    @staticmethod
    def decoded(values: Array) -> tuple[Array, Array, Array]:
        """The signs to a partner and from it, and `mutual`. An undirected link goes to it."""
        whole = jnp.floor(values)
        outgoing = jnp.round(whole / 3)
        incoming = whole - 3 * outgoing
        return outgoing, incoming, coded(abs(outgoing * incoming), values == whole)

    def structure(self, params: Parameters, design: Design) -> Links:
        covariates = self.mutual[None] if "mutual" in design.priors else None
        outcomes = self._of_relevant(params)
        return Links(self, design, params, outcomes, covariates, clusters=clusters_of(params))

    def noise_counts(self, params: Parameters) -> tuple[Array, Array]:
        noise = self.signs - self._of_relevant(params)
        return jnp.sum(noise > 0, dtype=float), jnp.sum(noise != 0, dtype=float)

    def _of_relevant(self, params: Parameters) -> Array:
        relevant = jnp.concatenate([side.relevant for side in params.sides])
        return self.signs * pairs.products(self.links, [relevant])


@dataclass(frozen=True, kw_only=True)
class Links(Outcomes):
    """One value for each of the engine's links."""

    clusters: Array

    @property
    def num_steps(self) -> int:
        return min(max(round(1500 / self.values.size**0.5 / self.params.weights.ndim), 3), 10)

    def predictors(self, moved: Parameters) -> Array:
        links, effects = self.engine.links, by_node(moved, moved.effects)
        own = sum(jnp.append(effects[end], 0.0)[links[:, end]] for end in (0, -1))
        sums = moved.intercept + own + pairs.affinities(links, self.clusters, moved.weights)
        return with_covariates(sums, moved.hyper, self.covariates)

    def reverse(self, by_pair: Array) -> Array:
        return by_pair[self.engine.reverses]

    def total(self, by_pair: Array) -> Array:
        return long_sum(by_pair)

    def sums(self, by_pair: Array) -> tuple[Array, tuple[Array, ...]]:
        links = self.engine.links
        blocks = pairs.entry_sums(links, by_pair, self.clusters, self.params.weights)
        ends = [jax.ops.segment_sum(by_pair, nodes, self.engine.size) for nodes in links.T]
        if self.design.kind == "undirected":
            return blocks, (ends[0] + ends[1],)
        sizes = [len(effects) for effects in self.params.effects]
        return blocks, (ends[0][: sizes[0]], ends[1][-sizes[1] :])
