"""One value of every latent variable."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from jax import Array

SIGN = "sign_"


class Side(NamedTuple):
    """The variables of one set of nodes. A bipartite network has two sets, any other has one."""

    memberships: Array
    """U, node by slot, 0 or 1; in the sparse engine and in kept draws, each node's list of slots.
    Irrelevant nodes keep their rows."""
    relevant: Array
    """R, by node, 0 or 1."""
    arrival: Array | None = None
    """Each node's time of arrival at the buffet, where there is a similarity."""


class Parameters(NamedTuple):
    """A draw of the model. In ``sides`` and ``effects``, [0] is for sources and [-1] targets."""

    sides: tuple[Side, ...]
    weights: Array
    """W, slot by slot, symmetric in an undirected network."""
    intercept: Array
    effects: tuple[Array, ...]
    """Degree effects: one vector if undirected, otherwise two. Zero if switched off."""
    hyper: dict[str, Array]
    """The scalar hyperparameters, learned or fixed, by site name."""
    signs: Any = None
    """If links have signs, the `Parameters` of their model, without sides."""

    @property
    def parts(self) -> dict[str, Parameters]:
        """The links' model and any of their signs, by the prefix of their sites."""
        signs = {} if self.signs is None else {SIGN: self.signs._replace(sides=self.sides)}
        return {"": self._replace(signs=None)} | signs

    def with_signs(self, signs: Parameters) -> Parameters:
        return self._replace(signs=signs._replace(sides=()))

    @property
    def all_scalars(self) -> dict[str, Array]:
        """The `scalars` of all `parts`."""
        return {at + k: x for at, part in self.parts.items() for k, x in part.scalars.items()}

    def with_side(self, side: int, **changes: Array) -> Parameters:
        sides = list(self.sides)
        sides[side] = sides[side]._replace(**changes)
        return self._replace(sides=tuple(sides))

    def with_hyper(self, name: str, value: Array) -> Parameters:
        return self._replace(hyper=self.hyper | {name: value})

    def with_effects(self, roles: Iterable[int], values: Iterable[Array]) -> Parameters:
        effects = dict(enumerate(self.effects)) | dict(zip(roles, values, strict=True))
        return self._replace(effects=tuple(effects.values()))

    @property
    def scalars(self) -> dict[str, Array]:
        """The hyperparameters and the intercept."""
        return self.hyper | {"intercept": self.intercept}

    def with_scalars(self, values: dict[str, Array]) -> Parameters:
        scalars = self.scalars | values
        return self._replace(intercept=scalars.pop("intercept"), hyper=scalars)
