"""The site of a user's model that holds a value for each pair, under each draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
import numpyro.distributions as dist
import pandas as pd
from jax import Array
from numpyro import handlers

from rocs_ppl.data.kinds import Kind, Outcome
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex

Draws = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Observed:
    model: Callable[[], Any]
    draws: Draws
    """By site, with the chains one after another along the first axis."""
    site: str
    layer: tuple[int, ...]
    """Its place along any axes before the rows and the columns."""
    sides: list[NodeIndex]

    @cached_property
    def network(self) -> Network:
        """The data. Real values are links where they are above the median."""
        known = self._known
        unknown = np.argwhere(~(known | known.T) if self._kind == "undirected" else ~known)
        sides = self._kind, self.sides[0], self.sides[-1]
        links, values = self._links(self._data)
        return Network.from_positions(*sides, links, unknown, values=values, outcome=self._outcome)

    def chances(self, rows: Any, columns: Any) -> np.ndarray:
        """By draw and pair, the probability of a value other than 0."""
        if not self._is_discrete:
            raise ValueError(f"The site {self.site!r} is continuous. Use `predict_value`.")
        return -np.expm1(self.log_liks(rows, columns, np.zeros(len(rows))))

    def means(self, rows: Any, columns: Any) -> np.ndarray:
        """By draw and pair."""
        return self._by_draw(lambda outcome, _: outcome.mean, rows, columns)

    def simulated(self, rows: Any, columns: Any, seed: int, draws: Any = slice(None)) -> np.ndarray:
        """By draw and pair."""
        return self._by_draw(lambda outcome, key: outcome.sample(key), rows, columns, seed, draws)

    def log_liks(self, rows: Any, columns: Any, values: np.ndarray) -> np.ndarray:
        """By draw and pair. A site scores one value a pair, so repeated pairs take turns."""
        turns = pd.Series(rows * self._data.shape[1] + columns)
        turns, found = turns.groupby(turns).cumcount(), np.empty((self.num_draws, len(rows)))
        for own in turns.groupby(turns).indices.values():
            given = np.array(self._whole["value"], float)
            given[*self.layer, rows[own], columns[own]] = values[own]
            found[:, own] = self._by_draw(partial(_log_prob, given), rows[own], columns[own])
        return found

    def replicates(self, draws: np.ndarray, seed: int) -> list[Network]:
        """A network like `network` from each of these draws."""
        rows, columns = np.indices(self._data.shape)
        matrices = self.simulated(rows, columns, seed, draws)
        return [self.network.with_links(*self._links(matrix)) for matrix in matrices]

    @property
    def num_draws(self) -> int:
        return len(next(iter(self.draws.values())))

    def _by_draw(
        self, ask: Any, rows: Any, columns: Any, seed: int = 0, draws: Any = slice(None)
    ) -> np.ndarray:
        shape, chosen = np.shape(self._whole["value"]), jax.tree.map(lambda x: x[draws], self.draws)
        keys = jax.random.split(jax.random.key(seed), self.num_draws)[draws]

        def answer(given: tuple[Draws, Array]) -> Array:
            outcome = _unmasked(self._trace(given[0])["fn"])[0].expand(shape)
            return ask(outcome, given[1])[*self.layer, rows, columns]

        return np.asarray(jax.lax.map(answer, (chosen, keys)), float)

    def _trace(self, draw: Draws) -> dict[str, Any]:
        return handlers.trace(handlers.substitute(self.model, draw)).get_trace()[self.site]

    def _links(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        known = self._known
        if self._kind == "undirected":  # each pair once, from whichever cell is data
            known = known & ~np.tril(known.T)
        if not self._is_discrete:
            matrix = matrix > np.median(self._data[known])
        links = np.argwhere(known & (matrix != 0))
        return links, None if self._outcome == "binary" else matrix[*links.T]

    @cached_property
    def _whole(self) -> dict[str, Any]:
        return self._trace(jax.tree.map(lambda x: x[-1], self.draws))

    @cached_property
    def _data(self) -> np.ndarray:
        data = np.asarray(self._whole["value"], float)[self.layer]
        if data.shape != (wanted := (len(self.sides[0]), len(self.sides[-1]))):
            raise ValueError(
                f"The site {self.site!r} has the shape {data.shape}, and pairs need {wanted}. Give "
                "outcome=(site, index) for one of several matrices."
            )
        return data

    @cached_property
    def _known(self) -> np.ndarray:
        mask = np.broadcast_to(_unmasked(self._whole["fn"])[1], np.shape(self._whole["value"]))
        return mask[self.layer] & (len(self.sides) == 2 or ~np.eye(len(self._data), dtype=bool))

    @cached_property
    def _is_discrete(self) -> bool:
        return bool(_unmasked(self._whole["fn"])[0].is_discrete)

    @cached_property
    def _kind(self) -> Kind:
        if len(self.sides) == 2:
            return "bipartite"
        differs = self._known & self._known.T & (self._data != self._data.T)
        return "directed" if differs.any() else "undirected"

    @cached_property
    def _outcome(self) -> Outcome:
        outcome = _unmasked(self._whole["fn"])[0]
        return "count" if self._is_discrete and np.any(outcome.support(2)) else "binary"


def _log_prob(values: np.ndarray, outcome: Any, key: Array) -> Array:
    return outcome.log_prob(values)


def _unmasked(outcome: Any) -> tuple[Any, Any]:
    """The distribution of single pairs, hidden ones too, and which of them are data."""
    known = True
    while isinstance(
        outcome, dist.MaskedDistribution | dist.Independent | dist.ExpandedDistribution
    ):
        known = known & getattr(outcome, "_mask", True)  # NumPyro has no public name for it
        outcome = outcome.base_dist
    return outcome, known
