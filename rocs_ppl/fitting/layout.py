"""Choices that follow from a network: the family, the engine, the form of W, and the slots."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocs_ppl.blockmodel.families import LOGISTIC, POISSON
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.edges import as_dense
from rocs_ppl.data.network import Network
from rocs_ppl.fitting import memory
from rocs_ppl.gibbs.dense.engine import DenseEngine
from rocs_ppl.gibbs.slots import capacity_for
from rocs_ppl.gibbs.sparse.engine import SparseEngine
from rocs_ppl.gibbs.sparse.votes import SparseSimilarity
from rocs_ppl.gibbs.start import blocks
from rocs_ppl.gibbs.start.state import FILLED_SHARE, Starter
from rocs_ppl.gibbs.target import Target

MOST_DENSE_CELLS = 600**2
"""``link="auto"`` is logistic up to this many rows times columns, and Poisson beyond."""

# In the sparse engine: nodes times slots at the start, without and with a table of floats that size.
_MOST_MEMBERSHIPS, _MOST_TABLED_MEMBERSHIPS = 56_000_000, 20_000_000
# The most slots with which a W that is held as a matrix starts.
_MOST_FULL_SLOTS, _MOST_SPARSE_SLOTS = 96, 256
# Up to these slots, and nodes times slots, interactions cost communities little.
_CHEAP_SLOTS, _CHEAP_MEMBERSHIPS = 128, 500_000


class Layout(NamedTuple):
    target: Target
    starter: Starter


def choose_family(settings: Settings, network: Network) -> Family:
    family = settings.family
    if network.covariates is not None and family and family.adds_rates:
        raise ValueError(
            f"Pair covariates need link='logistic'. The {family.name} link never visits the pairs "
            "without a link, so it cannot weigh their covariates."
        )
    # The dense engine holds a side's similarity whole, however short the other side is.
    sides = [side for side in network.similarities if settings.use_similarity and side is not None]
    cells = max([network.shape[0] * network.shape[1]] + [side.shape[0] ** 2 / 2 for side in sides])
    is_small = cells <= MOST_DENSE_CELLS or network.covariates is not None
    return family or (LOGISTIC if is_small else POISSON)


def lay_out(settings: Settings, network: Network) -> Layout:
    family = choose_family(settings, network)
    memory.check_network(network, family, settings.use_similarity)
    similarities = [side if settings.use_similarity else None for side in network.similarities]
    return (_sparse if family.adds_rates else _dense)(settings, network, family, similarities)


def num_nodes(network: Network) -> int:
    return sum(network.shape) if network.kind == "bipartite" else network.shape[0]


def _dense(settings: Settings, network: Network, family: Family, similarities: list) -> Layout:
    smoothed, covariates = [side is not None for side in similarities], network.covariate_values
    count = 0 if covariates is None else len(covariates)
    design = settings.design(network.kind, family.name, smoothed, num_covariates=count)
    matrices = [None if side is None else as_dense(side) for side in similarities]
    pairs, adjacency = network.adjacency(), network.sparse_adjacency()
    engine = DenseEngine.of(network.kind, pairs == 1, ~np.isnan(pairs), matrices, covariates)
    # Enough for most networks of this size, since growing compiles again.
    has_more = design.is_sparse and network.kind == "bipartite"
    wanted = (17 + 0.7 * np.sqrt(network.num_edges)) * (2.2 if any(smoothed) else 1 + has_more)
    cross = design.is_sparse and blocks.links_cross(network.kind, adjacency)
    if design.is_sparse and not design.max_clusters:
        wanted = max(wanted, 1.5 * _slots_wanted(network, cross, _MOST_SPARSE_SLOTS, 0.0))
    capacity = design.max_clusters or capacity_for(wanted)
    return Layout(Target(design, engine), Starter(design, adjacency, smoothed, capacity, cross))


def _sparse(settings: Settings, network: Network, family: Family, similarities: list) -> Layout:
    smoothed, adjacency = [side is not None for side in similarities], network.sparse_adjacency()
    two_sided, size = network.kind == "bipartite", num_nodes(network)
    cross = two_sided or (settings.is_sparse and blocks.links_cross(network.kind, adjacency))
    is_matrix = settings.interactions in ("sparse", "full") or (
        cross and settings.interactions == "auto"
    )
    cells = _MOST_TABLED_MEMBERSHIPS if any(smoothed) or is_matrix else _MOST_MEMBERSHIPS
    most = capacity_for(min(cells / size / 1.4, size / 3 / FILLED_SHARE))
    if is_matrix:
        most = min(most, _MOST_SPARSE_SLOTS if settings.is_sparse else _MOST_FULL_SLOTS)
    capacity = settings.max_clusters or capacity_for(
        min(most, _slots_wanted(network, cross, most, 1))
    )
    is_cheap = capacity <= _CHEAP_SLOTS and size * capacity <= _CHEAP_MEMBERSHIPS
    is_matrix |= settings.is_sparse and is_cheap
    design = settings.design(network.kind, family.name, smoothed, diagonal=not is_matrix)
    if design.diagonal and two_sided:
        # The sides' clusters pair up by slot, so adding slots would change the prior.
        design = replace(design, max_clusters=capacity)
    lists = tuple(None if side is None else SparseSimilarity.of(side) for side in similarities)
    degree = int(np.bincount(network.links.ravel(), minlength=1).max())
    pairs = network.links, network.unknown
    engine = SparseEngine.of(network.kind, network.shape, *pairs, lists, degree)
    return Layout(Target(design, engine), Starter(design, adjacency, smoothed, capacity, cross))


def _slots_wanted(network: Network, cross: bool, most: int, detail: float) -> int:
    """Room for a trial start's clusters, and for those that sampling adds."""
    rng, adjacency = np.random.default_rng(0), network.sparse_adjacency()
    found = blocks.find(rng, network.kind, adjacency, cross, int(FILLED_SHARE * most), detail)
    return int(len(found.clusters[0]) / FILLED_SHARE) + 12
