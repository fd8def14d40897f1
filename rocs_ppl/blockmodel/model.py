"""ROCS as a generative NumPyro model."""

from collections.abc import Mapping, Sequence

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array

from rocs_ppl.blockmodel.design import Design, SideSites
from rocs_ppl.blockmodel.distributions import IBP, SimilarityIBP
from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.links import block_terms
from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.blockmodel.weights import WeightPrior, mirrored


def blockmodel(
    design: Design,
    capacity: int,
    similarities: Sequence[Array | None],
    known: Array,
    links: Array | None = None,
    covariates: Array | None = None,
) -> Parameters:
    """Draw a network, or score ``links``. Only the pairs marked ``known`` are data."""
    scalars = {
        name: numpyro.sample(name, prior) if name in design.learned else jnp.asarray(prior, float)
        for name, prior in design.priors.items()
    }
    intercept = scalars.pop("intercept")
    sides = tuple(
        _side(design, scalars, sites, num_nodes, capacity, similarity)
        for sites, num_nodes, similarity in zip(
            design.sides, known.shape, similarities, strict=False
        )
    )
    effects = _effects(design, scalars, known.shape)
    params = Parameters(sides, _weights(design, scalars, capacity), intercept, effects, scalars)
    outcome = design.family.distribution(*block_terms(design.family, params, covariates=covariates))
    counted = jnp.triu(known, 1) if design.kind == "undirected" else known
    numpyro.sample("links", outcome.mask(counted).to_event(2), obs=links)
    return params


def _side(
    design: Design,
    hyper: dict[str, Array],
    sites: SideSites,
    num_nodes: int,
    capacity: int,
    similarity: Array | None,
) -> Side:
    relevant, arrival = jnp.ones(num_nodes), None
    with numpyro.plate(sites.nodes, num_nodes):
        if design.has_relevance:
            relevant = numpyro.sample(sites.relevant, dist.Bernoulli(hyper[sites.relevance_rate]))
        if similarity is not None:
            arrival = numpyro.sample(sites.arrival, dist.Uniform())
    alpha, smoothing = hyper[sites.alpha], Smoothing.of(hyper, sites)
    buffet = (
        IBP(alpha, num_nodes, capacity, concentration=smoothing.concentration)
        if similarity is None
        else SimilarityIBP(alpha, smoothing.weights(similarity), capacity, arrival=arrival)
    )
    memberships = numpyro.sample(sites.memberships, buffet)
    return Side(jnp.asarray(memberships, float), jnp.asarray(relevant, float), arrival)


def _effects(design: Design, hyper: dict[str, Array], shape: tuple[int, ...]) -> tuple[Array, ...]:
    effects = [jnp.zeros(size) for size in shape[: len(design.roles)]]
    for role, prior in enumerate(effect_priors(design, hyper)):
        with numpyro.plate(design.sides[-role].nodes, shape[role]):
            effects[role] = numpyro.sample(design.roles[role].effects, prior.distribution())
    return tuple(effects)


def _weights(design: Design, hyper: dict[str, Array], capacity: int) -> Array:
    prior = WeightPrior.of(design, hyper, capacity).distribution()
    if design.kind == "undirected" and not design.diagonal:
        # The lower triangle is drawn for the sake of a square site, but neither scored nor used.
        prior = prior.mask(np.tri(capacity, dtype=bool).T)
    return mirrored(design, jnp.asarray(numpyro.sample("weights", prior.to_event())))


def to_sites(design: Design, params: Parameters) -> dict[str, Array]:
    """The values of the latent sites of `blockmodel`, by name."""
    values = {name: params.scalars[name] for name in design.learned} | {"weights": params.weights}
    for sites, side in zip(design.sides, params.sides, strict=True):
        values[sites.memberships] = side.memberships.astype(int)
        if design.has_relevance:
            values[sites.relevant] = side.relevant.astype(int)
        if side.arrival is not None:
            values[sites.arrival] = side.arrival
    if design.has_effects:
        values |= zip([role.effects for role in design.roles], params.effects, strict=True)
    return values


def from_sites(design: Design, given: Mapping[str, Array]) -> Parameters:
    """The inverse of `to_sites`, for one draw."""
    values = {name: jnp.asarray(value, float) for name, value in given.items()}
    scalars = {
        name: values[name] if name in design.learned else jnp.asarray(prior, float)
        for name, prior in design.priors.items()
    }
    sides = []
    for sites in design.sides:
        memberships = values[sites.memberships]
        relevant = values.get(sites.relevant, jnp.ones(len(memberships)))
        sides.append(Side(memberships, relevant, values.get(sites.arrival)))
    effects = tuple(
        values.get(role.effects, jnp.zeros_like(side.relevant))
        for role, side in zip(design.roles, (sides[0], sides[-1]), strict=False)
    )
    weights = mirrored(design, values["weights"])
    return Parameters(tuple(sides), weights, scalars.pop("intercept"), effects, scalars)
