"""Dispersed starting points: every chain finds its own."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.design import Design, coefficient_sites
from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.blockmodel.weights import groups
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.start import blocks, rates, signs
from rocs_ppl.gibbs.start.neighbourhoods import neighbourhoods

_SIGNED_WEIGHT = 2.0
_STEP_SIZE = 0.2
# A chain stays about as detailed as it starts, so chains in turn take these shares of the cliques.
_DETAIL = (1 / 2, 1 / 32, 1, 1 / 8)

_Part = tuple[np.ndarray, list[np.ndarray], dict[str, float]]
"""W, the degree effects by role, and guesses at some scalars."""
_Values = tuple[list[Any], list[_Part]]
"""Memberships by side, dense or sparse, and the rest for each of `Design.parts`."""


@dataclass(frozen=True)
class Starter:
    """Makes starting states for one model of one network."""

    design: Design
    adjacency: sparse.csr_array
    """1 for a link, or -1 for a negative one."""
    smoothed: list[bool]
    """By side, whether it has a similarity."""
    capacity: int
    links_cross: bool = False
    """See `blocks.links_cross`."""
    filled_share: float = 0.75
    """Of the slots, how many a start may take if their number can grow."""
    width: int | None = None
    """The least room in a node's list, if memberships are `slot_lists` and not a table."""

    @property
    def has_lists(self) -> bool:
        return self.width is not None

    def of_chain(self, seed: int, chain: int) -> ChainState:
        return self(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chain,))), chain)

    def __call__(self, rng: np.random.Generator, chain: int = 0) -> ChainState:
        design = self.design
        find = self._from_blocks if design.has_positive_weights else self._from_neighbourhoods
        memberships, found = find(rng, chain)
        params, *of_signs = map(self._part, design.parts.values(), found, strict=False)
        rows: Any = [
            (values, np.ones(len(values)), rng.random(len(values)) if has else None)
            for values, has in zip(self._held(memberships), self.smoothed, strict=True)
        ]
        params = params._replace(sides=tuple(Side(*row) for row in rows))
        real, whole = (jax.dtypes.canonicalize_dtype(kind) for kind in (float, int))
        params, step_size = jax.tree.map(
            lambda x: x if np.result_type(x) == np.int32 else np.asarray(x, real),
            (params.with_signs(*of_signs) if of_signs else params, _STEP_SIZE),
        )
        counters: Any = np.zeros((), whole), np.zeros((), bool)
        return ChainState(params, step_size, *counters)

    def _held(self, memberships: list[Any]) -> list[np.ndarray]:
        tables = [sparse.csr_array(each, dtype=bool) for each in memberships]
        if self.width is None:
            return [each.toarray() for each in tables]
        longest = max(np.diff(each.indptr).max() for each in tables)
        width = self.width if longest <= self.width else slot_lists.width_for(longest)
        return [slot_lists.from_table(each, width) for each in tables]

    @property
    def _density(self) -> float:
        return (self.adjacency.nnz + 1) / (np.prod(self.adjacency.shape) + 2)

    def _from_neighbourhoods(self, rng: np.random.Generator, chain: int) -> _Values:
        count, two_sided = round(self.capacity * rng.uniform(0.5, 0.7)), len(self.smoothed) == 2
        memberships = neighbourhoods(rng, self.adjacency, two_sided, count, self.capacity)
        effects = [np.zeros(size) for size in self.adjacency.shape]
        guesses = {"intercept": float(np.log(self._density / 2))}
        return memberships, [(_SIGNED_WEIGHT * np.eye(self.capacity), effects, guesses)]

    def _from_blocks(self, rng: np.random.Generator, chain: int) -> _Values:
        design, capacity, detail = self.design, self.capacity, _DETAIL[chain % len(_DETAIL)]
        most = capacity if design.max_clusters else int(self.filled_share * capacity)
        positive, negative = (1.0 * (sign * self.adjacency > 0) for sign in (1, -1))
        network = design.kind, positive, self.links_cross
        found = blocks.find(rng, *network, most, detail, with_stars=not design.diagonal)
        if negative.nnz and (design.kind == "bipartite" or not design.diagonal):
            found = blocks.with_quarrels(rng, design.kind, found, negative, most)
        slots = rng.permutation(capacity)
        members = [
            _indicators(clusters, slots, size)
            for clusters, size in zip(found.clusters, self.adjacency.shape, strict=False)
        ]
        entries = slots[np.array(found.entries, int).reshape(-1, 2)]
        if design.kind == "undirected":
            entries = np.unique(np.vstack([entries, entries[:, ::-1]]), axis=0)
        by_block = [members[end][:, entries[:, end]] for end in (0, -1)]
        fitted = rates.fitted(positive + negative, by_block, len(members) == 1, design.has_effects)
        values, intercept = design.family.from_rates(fitted.blocks, fitted.background)
        effects = [np.log(theta) for theta in fitted.activity]

        logs = np.log(values) if len(values) else np.zeros(1)
        within, between = groups(design)
        guesses = {"intercept": intercept}
        guesses |= {
            side.alpha: (len(logs) + 1) / (np.log(len(effects[0])) + 1) for side in design.sides
        }
        guesses |= {role.effect_scale: effects[0].std() + 0.1 for role in design.roles}
        guesses |= {within.mean: logs.mean(), within.scale: logs.std() + 0.5}
        weights = np.full(capacity, np.exp(logs.mean()))
        if design.diagonal:
            weights[entries[:, 0]] = values
        else:
            faint = 0.0 if design.is_sparse else fitted.background / 10
            weights = np.diag(weights) + faint * (1 - np.eye(capacity))
            weights[entries.T[0], entries.T[0]] = faint
            weights[entries.T[1], entries.T[1]] = faint
            weights[*entries.T] = values
            weights = (weights + weights.T) / 2 if design.kind == "undirected" else weights
            guesses |= {between.mean: np.log(faint), between.scale: 2.0} if faint else {}
        parts = [(weights, effects, guesses)]
        parts += [self._of_signs(design.signs, entries, members)] if design.signs else []
        return members, parts

    def _of_signs(self, design: Design, entries: np.ndarray, members: list[Any]) -> _Part:
        weights = np.zeros((self.capacity,) * (1 if design.diagonal else 2))
        places = np.unique(entries)[None] if design.diagonal else entries.T
        by_block = [members[end][:, places[end]] for end in (0, -1)]
        weights[*places], effects, guesses = signs.fitted(design, self.adjacency, by_block)
        return weights, effects, guesses

    def _part(self, design: Design, found: _Part) -> Any:
        weights, effects, own = found
        guesses = {"noise_rate": self._density, "interaction_share": 0.02, "cohesion_share": 0.9}
        guesses |= {side.relevance_rate: 0.9 for side in design.sides}
        guesses |= dict.fromkeys(coefficient_sites(design.priors), 0.0) | own
        scalars = design.priors | {
            name: _within_support(guesses.get(name, 1.0), prior)
            for name, prior in design.learned.items()
        }
        parts: Any = weights, scalars.pop("intercept"), tuple(effects[: len(design.roles)]), scalars
        return Parameters((), *parts)


def _indicators(clusters: list[np.ndarray], slots: np.ndarray, size: int) -> sparse.csr_array:
    """Node by slot."""
    columns = np.repeat(slots[: len(clusters)], [len(nodes) for nodes in clusters] or 0)
    places = np.concatenate([columns[:0], *clusters]), columns
    return sparse.csr_array((np.ones(len(columns)), places), shape=(size, len(slots)))


def _within_support(guess: float, prior: Any) -> float:
    lower = float(getattr(prior.support, "lower_bound", -np.inf))
    upper = float(getattr(prior.support, "upper_bound", np.inf))
    margin = min(1.0, (upper - lower) / 2)
    return guess if lower < guess < upper else float(np.clip(guess, lower + margin, upper - margin))
