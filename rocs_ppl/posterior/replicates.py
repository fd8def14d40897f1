"""Networks drawn from the model, one for each draw of its parameters."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from rocs_ppl.arguments import check_count
from rocs_ppl.blockmodel.families.counts import draw_bursts
from rocs_ppl.blockmodel.families.family import coded
from rocs_ppl.data.limits import MAX_EDGES, check_size
from rocs_ppl.data.network import Network
from rocs_ppl.gibbs.draws import Draw
from rocs_ppl.posterior import factors
from rocs_ppl.posterior.checks import Predictive
from rocs_ppl.posterior.probabilities import TILE, block_means, pair_draws
from rocs_ppl.posterior.samples import Samples

_LINKS_BY_DEFAULT = 4_000_000


def how_many(num_networks: int | None, like: Network) -> int:
    """The number of networks asked for, or one that suits their size."""
    if num_networks is None:
        return min(100, max(10, _LINKS_BY_DEFAULT // max(like.num_edges, 1)))
    check_count("num_networks", num_networks, 1)
    return num_networks


def simulate(link: str, draws: Iterable[Draw], like: Network, seed: int) -> Predictive:
    """One network from each draw."""
    rng = np.random.default_rng(seed)
    return Predictive(like, [_replicate(rng, link, draw, like) for draw in draws])


def _replicate(rng: np.random.Generator, link: str, draw: Draw, like: Network) -> Network:
    """A network with the nodes, similarities and unknown pairs of ``like``, and new links."""
    one, values = Samples.of(link, [[draw]])._replace(covariates=like.covariate_values), None
    pairs = _poisson_events(rng, draw.packed, like) if factors.exist(link) else None
    if "reciprocity" in draw.packed.hyper:
        pairs = np.argwhere(np.ones(like.shape, bool))
        pairs = pairs[_tosses(rng, one, pairs, like)]
    if pairs is None:
        pairs = _coin_flips(rng, one, like)
    if like.kind == "undirected":  # each pair gets one chance
        pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    if like.outcome == "count":
        sides = draw.packed.sides
        is_noise = ~(sides[0].relevant[pairs[:, 0]] & sides[-1].relevant[pairs[:, 1]])
        pairs = np.concatenate([pairs[~is_noise], np.unique(pairs[is_noise], axis=0)])
        values = draw_bursts(rng, len(pairs), draw.packed.hyper["dispersion"])
    if like.outcome == "sign":
        unsigned = like.with_links(pairs, np.ones(len(pairs)))
        pairs, signs = unsigned.links, one.beside(unsigned).signs._replace(outcomes=None)
        values = np.where(_tosses(rng, signs, pairs, like), 1, -1)
    return like.with_links(pairs, values)


def _tosses(rng: np.random.Generator, one: Samples, pairs: np.ndarray, like: Network) -> np.ndarray:
    """A coin for each pair. Under reciprocity, those below the diagonal follow those above it."""
    uniforms, above = rng.random(len(pairs)), pairs[:, 0] < pairs[:, 1]
    heads = uniforms < pair_draws(one, *pairs.T)[0, 0]
    if "reciprocity" in one.packed.hyper:
        seen = sparse.csr_array((coded(1.0 * heads[above]), tuple(pairs[above].T)), like.shape)
        chances = pair_draws(one._replace(outcomes=seen), *pairs[~above].T)[0, 0]
        heads[~above] = uniforms[~above] < chances
    return heads


def _coin_flips(rng: np.random.Generator, one: Samples, like: Network) -> np.ndarray:
    rows, columns = map(np.arange, like.shape)
    pairs = []
    for top in rows[::TILE]:
        for left in columns[top if like.kind == "undirected" else 0 :: TILE]:
            (block,) = block_means(one, rows[top : top + TILE], columns[left : left + TILE])
            pairs.append(np.argwhere(rng.random(block.shape) < block) + np.array([top, left]))
    return np.concatenate(pairs)


def _poisson_events(rng: np.random.Generator, packed: Any, like: Network) -> np.ndarray | None:
    """A pair is linked if it has an event. None if coins would be quicker, and would do."""
    source, target = (packed.sides[end].relevant for end in (0, -1))
    # Two more slots link irrelevant sources to everyone, and the others to irrelevant targets.
    noise = np.column_stack([~source, source]), np.column_stack([target | ~target, ~target])
    ends = [
        sparse.hstack([factors.loadings(packed, end), sparse.csr_array(extra)], "csc", float)
        for end, extra in zip((0, -1), noise, strict=True)
    ]
    blocks = [factors.weights(packed), sparse.eye_array(2) * factors.noise_rate(packed)]
    weights = sparse.block_diag(blocks, format="coo")
    rates = ends[0].sum(0)[weights.row] * weights.data * ends[1].sum(0)[weights.col]
    if like.outcome != "count" and not rates.sum() < like.shape[0] * like.shape[1]:
        return None
    check_size(int(rates.sum()), MAX_EDGES, "links in a simulated network")
    counts = rng.poisson(rates)
    slots = np.repeat(weights.row, counts), np.repeat(weights.col, counts)
    return np.column_stack([_members(rng, *end) for end in zip(ends, slots, strict=True)])


def _members(rng: np.random.Generator, loadings: sparse.csc_array, slots: np.ndarray) -> np.ndarray:
    """One node for each of these slots, in proportion to its loading."""
    cumulative = np.append(0.0, np.cumsum(loadings.data))
    first, stop = loadings.indptr[slots], loadings.indptr[slots + 1]
    spots = np.searchsorted(cumulative, rng.uniform(cumulative[first], cumulative[stop])) - 1
    return loadings.indices[spots.clip(first, stop - 1)]
