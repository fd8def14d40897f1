"""Link probabilities over the draws, in pieces of bounded size and of few shapes."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.links import (
    block_probabilities,
    block_reciprocity,
    pair_probabilities,
    terms_of,
)
from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.blockmodel.reciprocity import given_reverse
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.posterior.samples import Samples

TILE = 256
"""The most rows, and columns, in a block."""

_DRAWS_AT_ONCE = 25
_DRAWN_CELLS_AT_ONCE = 1 << 22
_FEWEST_PAIRS = 1024
_MOST_PAIRS = 16384
# A pair on its own costs about as much as this many cells of a block, at up to `TILE` slots.
_PAIR_COST = 24

_Scorer = Callable[[Parameters], Array]


def pair_draws(
    samples: Samples, rows: np.ndarray, columns: np.ndarray, family: Family | None = None
) -> np.ndarray:
    """P(link) by chain, draw and pair. Under another family it ignores the pairs' reverses."""
    samples = samples if family is None else samples._replace(outcomes=None)
    result = np.empty((*samples.shape, len(rows)), np.float32)
    for chain, draws, pairs, values in _pair_pieces(
        family or samples.family, samples, rows, columns
    ):
        result[chain, draws, pairs] = values
    return result


def pair_means(samples: Samples, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each chain's mean P(link), by chain and pair."""
    means = np.zeros((samples.shape[0], len(rows)))
    heights = [samples.packed.sides[end].relevant.shape[-1] for end in (0, -1)]
    tiles = rows // TILE * np.int64(heights[1]) + columns // TILE
    order = np.argsort(tiles, kind="stable")
    bounds = np.flatnonzero(np.diff(tiles[order], prepend=-1, append=-1))
    crowded = np.diff(bounds) * _PAIR_COST > TILE * TILE * max(samples.capacity // TILE, 1)
    for start, stop in zip(bounds[:-1][crowded], bounds[1:][crowded], strict=True):
        pairs = order[start:stop]
        ends = [
            np.arange(first := positions[pairs[0]] // TILE * TILE, min(first + TILE, height))
            for positions, height in zip((rows, columns), heights, strict=True)
        ]
        means[:, pairs] = block_means(samples, *ends)[:, rows[pairs] % TILE, columns[pairs] % TILE]
    lone = order[np.repeat(~crowded, np.diff(bounds))]
    for chain, _, part, values in _pair_pieces(samples.family, samples, rows[lone], columns[lone]):
        means[chain, lone[part]] += values.sum(0, dtype=float) / samples.shape[1]
    return means.clip(0.0, 1.0, out=means)


def credible_intervals(
    samples: Samples, rows: np.ndarray, columns: np.ndarray, mass: float
) -> np.ndarray:
    """The lower and upper ends of each pair's central credible interval."""
    ends = np.empty((2, len(rows)))
    step = max(1, _DRAWN_CELLS_AT_ONCE // samples.log_lik.size)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        draws = pair_draws(samples, rows[part], columns[part])
        ends[:, part] = np.quantile(draws, [(1 - mass) / 2, (1 + mass) / 2], axis=(0, 1))
    return ends


def block_means(samples: Samples, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each chain's mean P(link) of every row with every column, at most `TILE` of each."""
    totals = np.zeros((samples.shape[0], TILE, TILE))
    ends = np.resize(rows, TILE), np.resize(columns, TILE)
    ways = [ends, ends[::-1]] if samples.heeds_reverse else [ends]
    covariates = [samples.covariates_at(*np.ix_(*way)) for way in ways]
    reverse = samples.outcomes.T[np.ix_(*ends)] if samples.heeds_reverse else None
    for chain, draws, batch in _batches(samples):
        blocks, count = [_between(batch, *way) for way in ways], draws.stop - draws.start
        totals[chain] += np.asarray(_block_sum(samples.family, blocks, count, covariates, reverse))
    return totals[:, : len(rows), : len(columns)] / samples.shape[1]


def _pair_pieces(
    family: Family, samples: Samples, rows: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[int, slice, slice, np.ndarray]]:
    """Yield a chain, some of its draws, some of the pairs, and their probabilities."""
    step = _FEWEST_PAIRS
    while step < len(rows) and 4 * step <= _MOST_PAIRS:
        step *= 4
    scorer: Any = _by_shared_slots if samples.packed.weights.ndim == 3 else _by_mentioned_nodes
    scorer = partial(_by_both_ways, scorer, samples) if samples.heeds_reverse else scorer
    for start in range(0, len(rows), step):
        pairs = slice(start, min(start + step, len(rows)))
        ends = [np.resize(end[pairs], step).astype(np.int32) for end in (rows, columns)]
        score = scorer(family, *ends, samples.covariates_at(*ends))
        for chain, draws, batch in _batches(samples):
            values = np.asarray(score(batch))
            yield chain, draws, pairs, values[: draws.stop - draws.start, : pairs.stop - start]


def _by_both_ways(
    scorer: Any, samples: Samples, family: Family, rows: Any, columns: Any, covariates: Any
) -> _Scorer:
    # A sign is that of a link which is supposed to be there, so the other direction is returned.
    others = samples.covariates_at(columns, rows)
    others = np.ones_like(covariates) if "mutual" in samples.packed.hyper else others
    forth, back = scorer(family, rows, columns, covariates), scorer(family, columns, rows, others)
    reverse, conditioned = samples.outcomes[columns, rows], jax.jit(given_reverse)

    def score(batch: Parameters) -> Array:
        both = batch.sides[0].relevant[:, rows] & batch.sides[0].relevant[:, columns]
        reciprocity = batch.hyper["reciprocity"][:, None] * both
        return conditioned(forth(batch), back(batch), reverse, reciprocity)

    return score


def _by_mentioned_nodes(
    family: Family, rows: np.ndarray, columns: np.ndarray, covariates: Any
) -> _Scorer:
    """Unpack only the nodes that the pairs mention."""
    nodes, places = zip(*(np.unique(x, return_inverse=True) for x in (rows, columns)), strict=True)
    height = TILE
    while height < max(map(len, nodes)):
        height *= 4
    padded = [np.resize(end, height) for end in nodes]
    return lambda batch: _pairs(family, _between(batch, *padded), *places, covariates)


def _by_shared_slots(
    family: Family, rows: np.ndarray, columns: np.ndarray, covariates: Any
) -> _Scorer:
    """Under a diagonal W only shared clusters count, which the lists find among thousands."""

    def score(batch: Any) -> Array:
        affinity = np.empty((len(batch.weights), len(rows)), batch.weights.dtype)
        for draw, weights in enumerate(batch.weights):
            sources = batch.sides[0].memberships[draw].take(rows, axis=0)
            pair, place = np.divmod(np.flatnonzero(sources != slot_lists.NONE), sources.shape[1])
            slots = sources[pair, place]
            targets = batch.sides[-1].memberships[draw].take(columns[pair], axis=0)
            shared = np.flatnonzero(targets == slots[:, None]) // targets.shape[1]
            affinity[draw] = np.bincount(pair[shared], weights[slots[shared]], len(rows))
        bare = tuple(side._replace(memberships=side.memberships[..., :0]) for side in batch.sides)
        batch = _between(batch._replace(sides=bare, weights=None), rows, columns)
        return _from_affinity(family, batch, affinity, covariates)

    return score


def _batches(samples: Samples) -> Iterator[tuple[int, slice, Parameters]]:
    """Yield a chain, some of its draws, and their parameters, padded to equally many."""
    num_chains, num_draws = samples.shape
    size = math.ceil(num_draws / math.ceil(num_draws / _DRAWS_AT_ONCE))
    for chain in range(num_chains):
        for start in range(0, num_draws, size):
            draws = slice(start, min(start + size, num_draws))
            batch = jax.tree.map(itemgetter((chain, draws)), samples.packed.parts[""])
            if draws.stop - start < size:
                batch = jax.tree.map(lambda x: np.resize(x, (size, *x.shape[1:])), batch)
            yield chain, draws, batch


def _between(batch: Any, rows: np.ndarray, columns: np.ndarray) -> Parameters:
    """Restrict draws, stacked along one axis, to some sources and some targets."""
    sides, effects = [], []
    for end, nodes in (0, rows), (-1, columns):
        lists, relevant = (array.take(nodes, axis=1) for array in batch.sides[end][:2])
        sides.append(Side(slot_lists.padded(lists, slot_lists.width_for(lists.shape[2])), relevant))
        effects.append(batch.effects[end].take(nodes, axis=1))
    return batch._replace(sides=tuple(sides), effects=tuple(effects))


def _unpacked(packed: Parameters) -> Parameters:
    sides = tuple(x._replace(relevant=x.relevant.astype(float)) for x in packed.sides)
    return slot_lists.tabled(packed._replace(sides=sides))


@partial(jax.jit, static_argnums=0)
def _pairs(
    family: Family, batch: Parameters, rows: Array, columns: Array, covariates: Any
) -> Array:
    return jax.lax.map(
        lambda packed: pair_probabilities(family, _unpacked(packed), rows, columns, covariates),
        batch,
    )


@partial(jax.jit, static_argnums=0)
def _from_affinity(family: Family, batch: Parameters, affinity: Array, covariates: Any) -> Array:
    """P(link) of the i-th source with the i-th target."""

    def one_draw(params: Parameters, affinity: Array) -> Array:
        relevant = params.sides[0].relevant & params.sides[1].relevant
        terms = terms_of(family, params, affinity, jnp.add(*params.effects), relevant, covariates)
        return family.link_probability(*terms)

    return jax.vmap(one_draw)(batch, affinity)


@partial(jax.jit, static_argnums=0)
def _block_sum(
    family: Family, batches: list[Parameters], count: Array, covariates: Any, reverse: Any
) -> Array:
    """With a ``reverse``, the second batch and covariates are those of the other direction."""

    def add(index: Array, total: Array) -> Array:
        ways = [_unpacked(x) for x in jax.tree.map(lambda array: array[index], batches)]
        found = [
            block_probabilities(family, params, covariates=own)
            for params, own in zip(ways, covariates, strict=True)
        ]
        if reverse is None:
            return total + found[0]
        return total + given_reverse(found[0], found[1].T, reverse, block_reciprocity(ways[0]))

    return jax.lax.fori_loop(0, count, add, jnp.zeros((TILE, TILE), batches[0].weights.dtype))
