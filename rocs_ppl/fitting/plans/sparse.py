"""A plan for the sparse engine."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.network import Network
from rocs_ppl.fitting.plans import memory
from rocs_ppl.fitting.plans.plan import Plan, Schedule
from rocs_ppl.gibbs.slot_lists import width_for
from rocs_ppl.gibbs.slots import capacity_for
from rocs_ppl.gibbs.sparse.engine import SparseEngine
from rocs_ppl.gibbs.sparse.votes import SparseSimilarity
from rocs_ppl.gibbs.start import blocks
from rocs_ppl.gibbs.start.state import Starter
from rocs_ppl.gibbs.target import Target

_BYTES_PER_LISTED_PAIR, _BYTES_PER_SIMILAR_PAIR = 400, 150
_FILLED_SHARE = 0.75
# Nodes times slots at the start, where a similarity or interactions need a table of that size.
_MOST_TABLED_MEMBERSHIPS = 20_000_000
# The most slots with which a W that is held as a matrix starts.
_MOST_FULL_SLOTS, _MOST_SPARSE_SLOTS = 96, 256
_SMALL_NODES, _SMALL_SLOTS = 600, 64
# Up to these slots, and nodes times slots, interactions cost communities little.
_CHEAP_SLOTS, _CHEAP_MEMBERSHIPS = 128, 500_000
# Negative links run between clusters, so beyond this share a diagonal W misses too much.
_MANY_NEGATIVE = 0.2
# Sweeps times links over all chains, and the memory for kept draws.
_WORK, _DRAWS_BYTES = 5e7, 600_000_000
_VALUE_COST, _SIGNED_MATRIX_COST = 2, 4


def plan(settings: Settings, network: Network, family: Family, similarities: list[Any]) -> Plan:
    _check(settings, network, family, similarities)
    smoothed, is_signed = [side is not None for side in similarities], network.outcome == "sign"
    signs = network.sparse_adjacency(valued=is_signed)
    adjacency = 1.0 * (signs > 0)
    kind, size, form = network.kind, memory.num_nodes(network), settings.interactions
    cross = (settings.is_sparse or kind == "bipartite") and blocks.links_cross(kind, adjacency)
    quarrels = adjacency.nnz < (1 - _MANY_NEGATIVE) * signs.nnz
    is_matrix = cross or quarrels if form == "auto" else form != "diagonal"
    cells = _MOST_TABLED_MEMBERSHIPS if any(smoothed) or is_matrix else np.inf
    most = capacity_for(min(cells / size / 1.4, size / 3 / _FILLED_SHARE))
    if is_matrix:
        is_dear = is_signed or not settings.is_sparse
        most = min(most, _MOST_FULL_SLOTS if is_dear else _MOST_SPARSE_SLOTS)
    room = min(settings.max_clusters or most, int(_FILLED_SHARE * most))
    found, longest = blocks.trial(kind, adjacency, cross, room, 1)
    if not (capacity := settings.max_clusters):
        capacity = capacity_for(min(most, int(found / _FILLED_SHARE) + 12))
        # In a small network the prior alone would fill fewer, and growing compiles again.
        capacity = max(capacity, _SMALL_SLOTS * (settings.is_sparse and size <= _SMALL_NODES))
    is_cheap = capacity <= _CHEAP_SLOTS and size * capacity <= _CHEAP_MEMBERSHIPS
    diagonal = not (is_matrix or (settings.is_sparse and is_cheap))
    design = settings.design(kind, family.name, smoothed, diagonal)
    if diagonal and kind == "bipartite":
        # The sides' clusters pair up by slot, so adding slots would change the prior.
        design = replace(design, max_clusters=capacity)
    lists = tuple(None if side is None else SparseSimilarity.of(side) for side in similarities)
    degree = int(np.bincount(network.links.ravel(), minlength=1).max())
    listed = network.links, network.unknown
    values = network.values, network.outcome
    engine = SparseEngine.of(kind, network.shape, *listed, lists, degree, *values)
    width = min(capacity, width_for(1.25 * longest + 6))  # since widening compiles again
    starter = Starter(design, signs, smoothed, capacity, cross, _FILLED_SHARE, width)

    # Chains keep to the mode they start near, so more chains predict better than longer ones.
    work = network.num_edges + len(network.unknown) / 4 + 1
    work *= _SIGNED_MATRIX_COST if is_signed and not diagonal else 1
    num_chains = int(2 * np.clip(round(2000 / np.sqrt(work)), 2, 4))
    num_warmup = int(np.clip(30_000 / np.sqrt(work), 40, 300))
    draw_bytes = len(design.parts) * memory.draw_bytes(size, capacity, width, diagonal)
    affordable = _DRAWS_BYTES / (num_chains * draw_bytes)
    num_samples = int(np.clip(affordable, 4, min(50, num_warmup // 2)))
    schedule = Schedule(num_chains, num_warmup, num_samples, round(num_warmup / num_samples))
    cost = (work + 2 * size + 2000) * (1 if network.values is None else _VALUE_COST)
    return Plan(Target(design, engine), starter, schedule, int(_WORK / cost))


def _check(settings: Settings, network: Network, family: Family, similarities: list[Any]) -> None:
    if settings.asks_for_reciprocity and network.outcome != "sign":
        raise ValueError(
            "Reciprocity is for binary links under link='logistic', and for signs. The "
            f"{family.name} link never visits the pairs without a link."
        )
    if network.covariates is not None:
        raise ValueError(
            f"Pair covariates need link='logistic' and outcome='binary'. The {family.name} link "
            "never visits the pairs without a link, so it cannot weigh their covariates."
        )
    listed = len(network.links) + len(network.unknown)
    memory.check(
        _BYTES_PER_LISTED_PAIR * listed,
        f"A network with {listed:,} links and unknown pairs",
        "Fit a part of it, or mark fewer pairs as unknown.",
    )
    stored = sum(side.size for side in similarities if side is not None)
    memory.check(
        _BYTES_PER_SIMILAR_PAIR * stored,
        f"A similarity with {stored:,} entries",
        "Give each node's nearest neighbours as a sparse matrix, or give features.",
    )
