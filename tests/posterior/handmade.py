"""Fits made by hand, which need no sampler, and their link probabilities from first principles."""

import numpy as np
from scipy.special import expit

from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.fitting.checkpoint import to_fit
from rocs_ppl.gibbs.draws import Draw
from rocs_ppl.gibbs.runner import Run
from rocs_ppl.gibbs.start.state import Starter
from rocs_ppl.posterior.record import Record

KINDS = ("undirected", "directed", "bipartite")
# A link function, and whether W is diagonal.
LINKS = (("logistic", False), ("poisson", True), ("poisson", False))
COUNTS = {"flips": np.array([1, 4], np.float32)}


def random_network(rng, kind, size=12, names=None, similarities=None):
    rows = NodeIndex(names or [f"n{i}" for i in range(size)])
    columns = NodeIndex(range(len(rows) + 3)) if kind == "bipartite" else rows
    links, unknown = (
        rng.integers((len(rows), len(columns)), size=(count, 2)) for count in (3 * len(rows), 4)
    )
    return Network.from_positions(kind, rows, columns, links, unknown, similarities)


def random_parameters(rng, network, link="logistic", diagonal=False, slots=8):
    sizes = network.shape[: len(network.similarities)]
    sides = [Side(rng.random((n, slots)) < 0.25, rng.random(n) < 0.9) for n in sizes]
    weights = rng.normal(size=(slots,) if diagonal else (slots, slots))
    if network.kind == "undirected" and not diagonal:
        weights = (weights + weights.T) / 2
    effects = [rng.normal(0, 0.5, n) for n in network.shape[: 1 + (network.kind != "undirected")]]
    weights = np.exp(weights - 2) if link == "poisson" else weights
    return parameters(sides, weights, rng.normal(-3, 0.2), effects, noise_rate=rng.uniform(0, 0.1))


def parameters(sides, weights, intercept, effects=None, **hyper):
    def real(values):
        return np.asarray(values, np.float32)

    return Parameters(
        tuple(Side(real(side.memberships), real(side.relevant)) for side in sides),
        real(weights),
        real(intercept),
        tuple(map(real, effects or [np.zeros(len(side.relevant)) for side in sides])),
        {name: real(value) for name, value in hyper.items()},
    )


def blocks(groups, size, slots=8, within=5.0, intercept=-3.0):
    """An undirected draw whose clusters are these groups."""
    memberships = np.zeros((size, slots))
    for slot, group in enumerate(groups):
        memberships[list(group), slot] = 1
    return parameters([Side(memberships, np.ones(size))], within * np.eye(slots), intercept)


def shuffled(rng, params):
    """The same draw in another column order."""
    order = rng.permutation(len(params.weights))
    sides = tuple(side._replace(memberships=side.memberships[:, order]) for side in params.sides)
    return params._replace(sides=sides, weights=params.weights[np.ix_(order, order)])


def fit_of(network, chains, link="logistic", **record):
    rng = np.random.default_rng(0)
    draws = [[Draw.of(params, rng.normal(-50), COUNTS) for params in chain] for chain in chains]
    smoothed = [side is not None for side in network.similarities]
    design = Settings(interactions="full").design(network.kind, "logistic", smoothed)
    state = Starter(design, network.sparse_adjacency(), smoothed, 8)(rng)
    state = state._replace(sweeps=np.int32(10 + len(draws[0])))
    planned = {"num_chains": len(draws), "num_warmup": 10, "num_samples": len(draws[0])}
    planned["thinning"] = 1
    made = Record("ROCS()", ["intercept"], None, 0, planned, 10, 1, 0)._replace(**record)
    return to_fit(Run(0, 10, 1, [state] * len(draws), draws), network, link, made)


def random_fit(kind, link="logistic", diagonal=False, size=12, shape=(2, 3), seed=0, network=None):
    """A fit whose chains differ in their slots, and its draws."""
    rng = np.random.default_rng(seed)
    network = network or random_network(rng, kind, size)
    chains = [
        [random_parameters(rng, network, link, diagonal, (10, 5)[c % 2]) for _ in range(shape[1])]
        for c in range(shape[0])
    ]
    return fit_of(network, chains, link), chains


def probabilities(chains, link="logistic"):
    """P(link) by chain, draw, row and column."""

    def matrix(params):
        rows, columns = params.sides[0], params.sides[-1]
        weights = np.diag(params.weights) if params.weights.ndim == 1 else params.weights
        affinity = rows.memberships.astype(float) @ weights @ columns.memberships.T
        effects = np.add.outer(params.effects[0], params.effects[-1]).astype(float)
        if link == "logistic":
            chance = expit(params.intercept + effects + affinity)
        else:
            chance = 1 - np.exp(-np.exp(effects) * (np.exp(params.intercept) + affinity))
        both = np.outer(rows.relevant, columns.relevant) > 0
        return np.where(both, chance, params.hyper.get("noise_rate", np.nan))

    return np.array([[matrix(params) for params in chain] for chain in chains])
