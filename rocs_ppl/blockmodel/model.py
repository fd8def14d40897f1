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
from rocs_ppl.blockmodel.families.family import coded
from rocs_ppl.blockmodel.links import block_reciprocity, block_terms
from rocs_ppl.blockmodel.parameters import SIGN, Parameters, Side
from rocs_ppl.blockmodel.reciprocity import Reciprocated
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
    """Draw a network, or score the values ``links``. Only the pairs marked ``known`` are data."""
    scalars = _scalars(design, "")
    sides = tuple(
        _side(design, scalars, sites, num_nodes, capacity, similarity)
        for sites, num_nodes, similarity in zip(
            design.sides, known.shape, similarities, strict=False
        )
    )
    params = _part(design, "", scalars, sides)
    if design.signs is not None:
        params = params.with_signs(_part(design.signs, SIGN, _scalars(design.signs, SIGN), sides))
    outcome(design, params, known, links, covariates)
    return params


def outcome(
    design: Design,
    params: Parameters,
    known: Array,
    links: Array | None = None,
    covariates: Array | None = None,
) -> Array:
    """Each pair's value, from the site ``links`` and, if they have signs, the site ``positive``."""
    counted = jnp.triu(known, 1) if design.kind == "undirected" else known
    sizes, signs = (None, None) if links is None else (abs(links), (links > 0).astype(int))
    sizes = numpyro.sample("links", _pairs(design, params, counted, covariates), obs=sizes)
    if design.signs is None:
        return sizes
    mutual = coded(sizes, known).T[None] if "mutual" in design.signs.priors else None
    of_signs = _pairs(design.signs, params.parts[SIGN], counted & (sizes > 0), mutual)
    return sizes * (2 * numpyro.sample("positive", of_signs, obs=signs) - 1)


def _pairs(
    design: Design, params: Parameters, counted: Array, covariates: Array | None
) -> dist.Distribution:
    terms = block_terms(design.family, params, covariates=covariates)
    if "reciprocity" not in params.hyper:
        return design.family.distribution(*terms).mask(counted).to_event(2)
    return Reciprocated(design.family.link_probability(*terms), block_reciprocity(params), counted)


def _scalars(design: Design, prefix: str) -> dict[str, Array]:
    return {
        name: numpyro.sample(prefix + name, x) if name in design.learned else jnp.asarray(x, float)
        for name, x in design.priors.items()
    }


def _part(
    design: Design, prefix: str, hyper: dict[str, Array], sides: tuple[Side, ...]
) -> Parameters:
    """The degree effects and W."""
    sizes, capacity = [len(sides[end].relevant) for end in (0, -1)], sides[0].memberships.shape[1]
    effects = [jnp.zeros(size) for size in sizes[: len(design.roles)]]
    for role, effect in enumerate(effect_priors(design, hyper)):
        with numpyro.plate(design.sides[-role].nodes, sizes[role]):
            site = prefix + design.roles[role].effects
            effects[role] = numpyro.sample(site, effect.distribution())
    prior = WeightPrior.of(design, hyper, capacity).distribution()
    if design.kind == "undirected" and not design.diagonal:
        # The lower triangle is drawn for the sake of a square site, but neither scored nor used.
        prior = prior.mask(np.tri(capacity, dtype=bool).T)
    weights = mirrored(design, jnp.asarray(numpyro.sample(prefix + "weights", prior.to_event())))
    return Parameters(sides, weights, hyper.pop("intercept"), tuple(effects), hyper)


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
        else SimilarityIBP(alpha, smoothing.among(similarity), capacity, arrival=arrival)
    )
    memberships = numpyro.sample(sites.memberships, buffet)
    return Side(jnp.asarray(memberships, float), jnp.asarray(relevant, float), arrival)


def to_sites(design: Design, params: Parameters) -> dict[str, Array]:
    """The values of the latent sites of `blockmodel`, by name."""
    values = {name: params.all_scalars[name] for name in design.all_learned}
    for sites, side in zip(design.sides, params.sides, strict=True):
        values[sites.memberships] = side.memberships.astype(int)
        if design.has_relevance:
            values[sites.relevant] = side.relevant.astype(int)
        if side.arrival is not None:
            values[sites.arrival] = side.arrival
    for prefix, part in params.parts.items():
        values[prefix + "weights"] = part.weights
        if design.has_effects:
            values |= zip([prefix + x.effects for x in design.roles], part.effects, strict=True)
    return values


def from_sites(design: Design, given: Mapping[str, Array]) -> Parameters:
    """The inverse of `to_sites`, for one draw."""
    values = {name: jnp.asarray(value, float) for name, value in given.items()}
    sides = []
    for sites in design.sides:
        memberships = values[sites.memberships]
        relevant = values.get(sites.relevant, jnp.ones(len(memberships)))
        sides.append(Side(memberships, relevant, values.get(sites.arrival)))

    def part(design: Design, prefix: str) -> Parameters:
        scalars = {
            name: values[prefix + name] if name in design.learned else jnp.asarray(prior, float)
            for name, prior in design.priors.items()
        }
        effects = tuple(
            values.get(prefix + role.effects, jnp.zeros_like(side.relevant))
            for role, side in zip(design.roles, (sides[0], sides[-1]), strict=False)
        )
        weights = mirrored(design, values[prefix + "weights"])
        return Parameters(tuple(sides), weights, scalars.pop("intercept"), effects, scalars)

    params = part(design, "")
    return params if design.signs is None else params.with_signs(part(design.signs, SIGN))
