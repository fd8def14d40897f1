"""A plan for the dense engine."""

import math
from typing import Any

import numpy as np

from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.edges import as_dense
from rocs_ppl.data.network import Network
from rocs_ppl.fitting.plans import memory
from rocs_ppl.fitting.plans.plan import Plan, Schedule
from rocs_ppl.gibbs.dense.engine import DenseEngine
from rocs_ppl.gibbs.slots import capacity_for
from rocs_ppl.gibbs.start import blocks
from rocs_ppl.gibbs.start.state import Starter
from rocs_ppl.gibbs.target import Target

_BYTES_PER_PAIR = 100
# Slots are few, and the prior soon opens a third of them, so a start takes only this share.
_FILLED_SHARE = 0.5
_MOST_GROUPS = 192
# Sweeps times pairs times slots over all chains, which is about ten seconds of one core. With a
# sparse W, compiling, starts and comparing the chains take a share of that.
_WORK, _SPARSE_WORK = 6.8e10, 6.8e10 / 1.3
_LEAST_SWEEPS, _MOST_SWEEPS = 2400, 64_000
# Where this many sweeps are affordable, long chains cross between modes, while short ones keep that
# of their start. They then get a multiple of the work. Coefficients' intervals need it sooner.
_CROSSING, _CROSSING_FOR_REGRESSION = (32_000, 3), (20_000, 4)


def plan(settings: Settings, network: Network, family: Family, similarities: list[Any]) -> Plan:
    (rows, columns), kind, covariates = network.shape, network.kind, network.covariate_values
    voters = sum(side.shape[0] ** 2 for side in similarities if side is not None)
    memory.check(
        _BYTES_PER_PAIR * (rows * columns + voters),
        f"The {family.name} link holds every pair of nodes, so at {rows:,} by {columns:,} it",
        "Use link='poisson', whose cost follows the links.",
    )
    smoothed = [side is not None for side in similarities]
    count = 0 if covariates is None else len(covariates)
    design = settings.design(kind, family.name, smoothed, num_covariates=count)
    matrices = [None if side is None else as_dense(side) for side in similarities]
    pairs, adjacency = network.adjacency(), network.sparse_adjacency()
    engine = DenseEngine.of(kind, pairs == 1, ~np.isnan(pairs), matrices, covariates)

    # Enough slots for most networks of this size, since growing compiles again.
    has_more = design.is_sparse and kind == "bipartite"
    wanted = (22 + 0.6 * math.sqrt(network.num_edges)) * (2.2 if voters else 1 + has_more)
    cross = design.is_sparse and blocks.links_cross(kind, adjacency)
    if design.is_sparse and not design.max_clusters:
        found = blocks.trial(kind, adjacency, cross, _MOST_GROUPS, 0)[0]
        wanted = max(wanted, 18 + found / _FILLED_SHARE)
    capacity = design.max_clusters or capacity_for(wanted)
    starter = Starter(design, adjacency, smoothed, capacity, cross, _FILLED_SHARE)

    partners = rows * columns * (1 if kind == "undirected" else 2)
    work = (partners + voters + 250 * memory.num_nodes(network)) * (capacity + 16)
    budget = int(
        np.clip((_SPARSE_WORK if design.is_sparse else _WORK) / work, _LEAST_SWEEPS, _MOST_SWEEPS)
    )
    brief = Plan(Target(design, engine), starter, _schedule(budget, design.is_sparse), budget)
    least, multiple = _CROSSING if covariates is None else _CROSSING_FOR_REGRESSION
    return brief if budget < least else brief._replace(budget=multiple * budget, adds_chains=False)


def _schedule(budget: int, is_sparse: bool) -> Schedule:
    if is_sparse:  # a small network's chains can cross between modes; a large one's only add up
        length = max(budget**2 // 1_000_000, 300)
        most_warmup, num_samples = 400, 25 if length < 1000 else 50
    else:  # these chains start far from a mode, and need their length
        length = budget // 4
        most_warmup, num_samples = 400 + length // 10, 250 if length < 5000 else 500
    num_warmup = min(length // 2, most_warmup)
    return Schedule(4, num_warmup, num_samples, max(1, round((length - num_warmup) / num_samples)))
