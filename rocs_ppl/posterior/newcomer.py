"""Link probabilities of a node that was not in the fit.

In each draw the node comes last to the buffet, and takes its degree effect and relevance from a
random node of the network. Particles from that prior are then moved by Metropolis steps towards
its known links. The draws themselves stay as they are, and the node opens no cluster of its own.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from rocs_ppl.blockmodel.design import SideSites, side_sites
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.links import gains, terms_of
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.gibbs.slot_lists import to_sparse
from rocs_ppl.posterior.samples import Samples

_DRAWS = 100
_PARTICLES = 64
_STEPS = 200


class _Particles(NamedTuple):
    memberships: Any
    donor: Any
    """The node whose degree effect and relevance each particle has."""


class _Move(NamedTuple):
    """A proposal for each particle. A slot or donor of -1 changes nothing."""

    slot: Any
    donor: Any
    log_uniform: Any


class Newcomer(NamedTuple):
    """What is known of a new source (``end`` 0) or target (-1)."""

    end: int
    similarity: np.ndarray | None
    """To the nodes at its own end."""
    sites: SideSites
    partners: np.ndarray
    """The nodes at the other end with which its state is known."""
    linked: np.ndarray

    @classmethod
    def of(
        cls, network: Network, end: int, smoothed: bool, similarity: Any, links: Any, non_links: Any
    ) -> Newcomer:
        """Check the arguments of `Fit.predict_new`."""
        sides = network.rows, network.columns
        if similarity is not None:
            if not smoothed:
                raise ValueError("This fit used no similarity between such nodes. Give links.")
            similarity = _in_node_order(sides[end], similarity)
        if isinstance(links, str) or isinstance(non_links, str):
            raise TypeError("links and non_links must be lists of nodes, not text.")
        ones, zeros = (np.unique(sides[-1 - end].positions(x)) for x in (links, non_links))
        if len(both := np.intersect1d(ones, zeros)):
            name = sides[-1 - end].names[both[0]]
            raise ValueError(f"Node {name!r} is in both links and non_links.")
        partners = np.concatenate([ones, zeros])
        linked = np.arange(len(partners)) < len(ones)
        return cls(end, similarity, side_sites(network.kind)[end], partners, linked)


def standardised(network: Network, end: int, given: Any) -> np.ndarray | None:
    """The newcomer's covariates on the network's scale, by covariate and partner."""
    known, nodes = network.covariates, (network.rows, network.columns)[-1 - end]
    names = [] if known is None else known.names
    if set(given or ()) != set(names):
        raise ValueError(f"covariates must name those of the network, which are {names}.")
    if known is None:
        return None
    values = [
        pd.Series(each).reindex(nodes.index) if isinstance(each, pd.Series | dict) else each
        for each in map(given.get, names)
    ]
    for name, each in zip(names, values, strict=True):
        if np.shape(each) != (len(nodes),) or not np.isfinite(np.asarray(each, float)).all():
            raise ValueError(f"The covariate {name!r} needs a number for all {len(nodes):,} nodes.")
    return (np.array(values, float) - known.means[:, None]) / known.scales[:, None]


def predict(samples: Samples, newcomer: Newcomer, covariates: Any, seed: int) -> np.ndarray:
    """The newcomer's mean P(link) with every node at the other end."""
    end, similarity, sites, partners, linked = newcomer
    samples = samples.transposed() if end else samples  # the newcomer is now a source
    chosen = samples.spread(min(_DRAWS, samples.log_lik.size))
    rng = np.random.default_rng(seed)
    total = np.zeros(samples.packed.sides[-1].relevant.shape[-1])
    for draw in chosen:
        params: Any = draw.packed
        tables = [to_sparse(side.memberships, samples.capacity) for side in params.sides]
        own, others = tables[0], tables[-1]
        smoothing, everyone = Smoothing.of(params.hyper, sites), np.ones(own.shape[0])
        if similarity is None:
            votes = everyone / smoothing.concentration
        else:
            votes = np.asarray(smoothing.weights(similarity, everyone > 0))
        joining = votes @ own / (1 + votes.sum())
        # Flips favour the partners' clusters. The choice ignores the particle, so is symmetric.
        appeal = joining + linked @ others[partners] / (1 + linked.sum())
        start, moves = _randomness(rng, joining, appeal + 1e-9, len(votes), len(partners) > 0)
        known = others[partners].toarray(), partners, linked, covariates
        found, gained = _settled(samples.family, params, joining, *known, start, moves)
        affinity = (others @ np.asarray(gained).T).T
        total += np.asarray(_mean(samples.family, params, affinity, found.donor, covariates))
    return total / len(chosen)


def _in_node_order(nodes: NodeIndex, given: Any) -> np.ndarray:
    if isinstance(given, pd.Series | dict):
        by_name = dict(given.items())
        given = np.zeros(len(nodes))
        given[nodes.positions(by_name)] = list(by_name.values())
    values = np.asarray(given, float)
    if values.shape != (len(nodes),):
        raise ValueError(f"similarity needs {len(nodes):,} values, not shape {values.shape}.")
    if not np.all((values >= 0) & (values <= 1)):
        raise ValueError("similarity must lie between 0 and 1, as the network's similarities do.")
    return values


def _randomness(
    rng: np.random.Generator, joining: np.ndarray, appeal: np.ndarray, num_nodes: int, move: bool
) -> tuple[_Particles, _Move]:
    """Particles from the prior, and their moves. JAX's generator would take seconds to compile."""
    memberships = (rng.random((_PARTICLES, len(joining))) < joining).astype(float)
    shape = _STEPS * move, _PARTICLES
    slots = rng.choice(len(appeal), shape, p=appeal / appeal.sum())
    moves = _Move(
        np.where(rng.random(shape) < 0.8, slots, -1),
        np.where(rng.random(shape) < 0.3, rng.integers(num_nodes, size=shape), -1),
        -rng.exponential(size=shape),
    )
    return _Particles(memberships, rng.integers(num_nodes, size=_PARTICLES)), moves


@partial(jax.jit, static_argnums=0)
def _settled(
    family: Family,
    params: Parameters,
    joining: Array,
    theirs: Array,
    partners: Array,
    linked: Array,
    covariates: Array | None,
    start: _Particles,
    moves: _Move,
) -> tuple[_Particles, Array]:
    """The particles after their moves, and their u W. ``theirs`` are the partners' memberships."""

    def log_density(particles: _Particles) -> Array:
        own = gains(params.weights, particles.memberships)
        affinity = jnp.matmul(own, theirs.T, precision="highest")
        chance = _probabilities(family, params, affinity, particles.donor, covariates, partners)
        chance = chance.clip(1e-30, 1 - 1e-7)
        prior = jnp.where(particles.memberships > 0, jnp.log(joining), jnp.log1p(-joining))
        return jnp.log(jnp.where(linked, chance, 1 - chance)).sum(1) + prior.sum(1)

    def step(state: tuple[_Particles, Array], move: _Move) -> tuple[tuple[_Particles, Array], None]:
        old, old_density = state
        flipped = abs(old.memberships - jax.nn.one_hot(move.slot, len(joining)))
        new = _Particles(flipped, jnp.where(move.donor < 0, old.donor, move.donor))
        density = log_density(new)
        accept = move.log_uniform < density - old_density
        memberships = jnp.where(accept[:, None], new.memberships, old.memberships)
        kept = _Particles(memberships, jnp.where(accept, new.donor, old.donor))
        return (kept, jnp.where(accept, density, old_density)), None

    (particles, _), _ = jax.lax.scan(step, (start, log_density(start)), moves)
    return particles, gains(params.weights, particles.memberships)


@partial(jax.jit, static_argnums=0)
def _mean(family: Family, params: Any, affinity: Array, donor: Array, covariates: Any) -> Array:
    return _probabilities(family, params, affinity, donor, covariates, slice(None)).mean(0)


def _probabilities(
    family: Family, params: Parameters, affinity: Array, donor: Array, covariates: Any, columns: Any
) -> Array:
    """By particle and partner."""
    effects = params.effects[0][donor, None] + params.effects[-1][columns]
    relevant = params.sides[0].relevant[donor, None] & params.sides[-1].relevant[columns]
    own = None if covariates is None else covariates[:, columns]
    return family.link_probability(*terms_of(family, params, affinity, effects, relevant, own))
