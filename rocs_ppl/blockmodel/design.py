"""The model's settings, resolved for one network, and the names of its sites."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import count, takewhile
from typing import Any, NamedTuple

import jax
import numpy as np
import numpyro.distributions as dist

from rocs_ppl.blockmodel.describing import describe
from rocs_ppl.blockmodel.families.family import Family, Prior
from rocs_ppl.blockmodel.parameters import SIGN
from rocs_ppl.data.kinds import Kind


class SideSites(NamedTuple):
    """The names of what belongs to one set of nodes."""

    alpha: str
    sharpness: str
    relevance_rate: str
    memberships: str
    relevant: str
    arrival: str
    nodes: str


class RoleSites(NamedTuple):
    """The names of what belongs to the sources, or to the targets."""

    effect_scale: str
    effects: str


def side_sites(kind: Kind) -> tuple[SideSites, ...]:
    return _prefixed(SideSites, ("row_", "column_") if kind == "bipartite" else ("",))


def role_sites(kind: Kind) -> tuple[RoleSites, ...]:
    prefixes = {"directed": ("sender_", "receiver_"), "bipartite": ("row_", "column_")}
    return _prefixed(RoleSites, prefixes.get(kind, ("",)))


def coefficient_site(index: int) -> str:
    return f"covariate_{index}_coefficient"


def coefficient_sites(scalars: Collection[str]) -> list[str]:
    """The covariates' coefficients among these scalars, in the covariates' order.

    The signs of a directed network have one of their own: whether the link is returned.
    """
    given = takewhile(scalars.__contains__, map(coefficient_site, count()))
    return [*given, *["mutual"] * ("mutual" in scalars)]


def _prefixed(sites: Any, prefixes: tuple[str, ...]) -> tuple[Any, ...]:
    return tuple(sites(*(prefix + name for name in sites._fields)) for prefix in prefixes)


@jax.tree_util.register_static
@dataclass(frozen=True, eq=False)
class Design:
    """Which parts the model has, and their priors.

    A part is present when ``priors`` names its scalars: ``noise_rate`` for relevance, a role's
    ``effect_scale`` for degree effects, a side's ``sharpness`` for a sharpened similarity,
    ``reciprocity`` for that, and those that `weights.groups` lists for W.
    """

    priors: dict[str, Prior]
    kind: Kind
    family: Family
    max_clusters: int | None
    diagonal: bool = False
    """Whether W is diagonal, and held as a vector."""
    signs: Design | None = None
    """If links have signs, the model of those on the same memberships."""

    @property
    def parts(self) -> dict[str, Design]:
        """As `Parameters.parts`."""
        return {"": self} | ({} if self.signs is None else {SIGN: self.signs})

    @property
    def all_learned(self) -> list[str]:
        """The names of what is `learned` in all `parts`."""
        return [at + name for at, part in self.parts.items() for name in part.learned]

    @property
    def sides(self) -> tuple[SideSites, ...]:
        return side_sites(self.kind)

    @property
    def roles(self) -> tuple[RoleSites, ...]:
        return role_sites(self.kind)

    @property
    def has_relevance(self) -> bool:
        return "noise_rate" in self.priors

    @property
    def has_effects(self) -> bool:
        return self.roles[0].effect_scale in self.priors

    @property
    def is_sparse(self) -> bool:
        """Whether this is the model whose W is mostly zero."""
        return "strength_mean" in self.priors

    @property
    def has_positive_weights(self) -> bool:
        """Whether the entries of W that are in use are log-normal, not normal."""
        return self.is_sparse or "log_weight_mean" in self.priors

    @property
    def learned(self) -> dict[str, dist.Distribution]:
        """The priors of the scalars that are not fixed."""
        return {k: v for k, v in self.priors.items() if isinstance(v, dist.Distribution)}

    def roles_of(self, side: int) -> tuple[int, ...]:
        """Which roles the nodes of a side play."""
        return (0, 1) if self.kind == "directed" else (side,)

    def description(self) -> dict[str, str]:
        """Everything that decides the posterior of a given network, as text."""
        shape = {"max_clusters": str(self.max_clusters), "diagonal W": str(self.diagonal)}
        parts = self.parts.items()
        priors = {at + k: describe(prior) for at, x in parts for k, prior in x.priors.items()}
        return {"link": self.family.name} | shape | priors

    # Equal designs share compiled code, and distributions do not compare by value themselves.
    @cached_property
    def _value(self) -> tuple[Any, ...]:
        leaves, structure = jax.tree.flatten(self.priors)
        numbers = tuple(np.asarray(leaf, float).tobytes() for leaf in leaves)
        form = self.kind, self.family, self.max_clusters, self.diagonal, self.signs
        return *form, numbers, structure

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Design) and self._value == other._value

    def __hash__(self) -> int:
        return hash(self._value[:-1])

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
