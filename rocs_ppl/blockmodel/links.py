"""From one draw of the parameters to link probabilities."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.design import coefficient_sites
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.parameters import Parameters

Terms = tuple[Array, Array | None, Mapping[str, Array]]
"""What `Family.distribution` takes: the predictors, which pairs are noise, and the scalars."""


def gains(weights: Array, memberships: Array) -> Array:
    """Each node's u W. A vector of weights stands for a diagonal W."""
    return memberships * weights if weights.ndim == 1 else _product(memberships, weights)


def with_covariates(terms: Array, hyper: Mapping[str, Array], covariates: Array | None) -> Array:
    """Add beta x_nm to some pairs' terms. ``covariates`` is by covariate, then like them."""
    given: Any = () if covariates is None else covariates
    for name, values in zip(coefficient_sites(hyper), given, strict=True):
        terms = terms + hyper[name] * values
    return terms


def block_terms(
    family: Family,
    params: Parameters,
    rows: Array | slice = slice(None),
    columns: Array | slice = slice(None),
    covariates: Array | None = None,
) -> Terms:
    """Of every row with every column. ``covariates`` are these pairs'."""
    sources, targets = params.sides[0], params.sides[-1]
    affinity = _product(
        gains(params.weights, sources.memberships[rows]), targets.memberships[columns].T
    )
    effects = params.effects[0][rows, None] + params.effects[-1][columns]
    relevant = sources.relevant[rows, None] * targets.relevant[columns]
    return terms_of(family, params, affinity, effects, relevant, covariates)


def block_probabilities(family: Family, params: Parameters, **pairs: Any) -> Array:
    """P(link) of the pairs of `block_terms`."""
    return family.link_probability(*block_terms(family, params, **pairs))


def block_reciprocity(params: Parameters) -> Array:
    """Of every row with every column. A pair with a noise node has none."""
    sources, targets = params.sides[0], params.sides[-1]
    return params.hyper["reciprocity"] * sources.relevant[:, None] * targets.relevant


def pair_probabilities(
    family: Family, params: Parameters, rows: Array, columns: Array, covariates: Array | None = None
) -> Array:
    """P(link) of the pairs (rows[i], columns[i]). ``covariates`` are these pairs'."""
    sources, targets = params.sides[0], params.sides[-1]
    by_slot = gains(params.weights, sources.memberships)[rows] * targets.memberships[columns]
    effects = params.effects[0][rows] + params.effects[-1][columns]
    relevant = sources.relevant[rows] * targets.relevant[columns]
    terms = terms_of(family, params, by_slot.sum(-1), effects, relevant, covariates)
    return family.link_probability(*terms)


def noise_log_likelihood(noise_rate: Array, num_links: Array, num_pairs: Array) -> Array:
    """The log-likelihood of pairs that have an irrelevant node."""
    return num_links * jnp.log(noise_rate) + (num_pairs - num_links) * jnp.log1p(-noise_rate)


def _product(left: Array, right: Array) -> Array:
    """In full precision, which a GPU gives only when asked."""
    return jnp.matmul(left, right, precision="highest")


def terms_of(
    family: Family,
    params: Parameters,
    affinity: Array,
    effects: Array,
    both_relevant: Array,
    covariates: Array | None,
) -> Terms:
    """Of pairs whose u_n W v_m and sum of effects are known."""
    effects = with_covariates(effects, params.hyper, covariates)
    is_noise = both_relevant == 0 if "noise_rate" in params.hyper else None
    return family.predictor(affinity, params.intercept, effects), is_noise, params.hyper
