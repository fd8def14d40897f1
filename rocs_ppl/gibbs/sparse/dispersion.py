"""Redraw the dispersion of counts."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.move import Info
from rocs_ppl.gibbs.moves import grid
from rocs_ppl.gibbs.sparse import pairs
from rocs_ppl.gibbs.sparse.nodes import Nodes
from rocs_ppl.gibbs.target import Target


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Only the links depend on it."""
    engine, current = target.engine, params.hyper["dispersion"]
    rates = pairs.rates(engine.links, params, Nodes.of(params))

    def terms(dispersion: Array) -> Array:
        return engine.link_terms(rates, target.design, params.hyper | {"dispersion": dispersion})

    before, uniforms = terms(current), jax.random.uniform(key, (1, grid.NUM_UNIFORMS))
    conditional = grid.Conditional(
        lambda x: long_sum(terms(x) - before), jnp.sum(engine.values > 0)
    )
    scalar = grid.Scalar(current, target.design.learned["dispersion"], conditional)
    (value,) = grid.redraw(uniforms, [scalar])
    return params.with_hyper("dispersion", value), Info()
