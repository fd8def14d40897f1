"""Nodes that only pad a network, so that networks of about the same size share compiled code.

They follow the real ones, and have no known pair, cluster, relevance or effect. No move touches or
counts them, so the posterior is unchanged. Only the dense engine takes them.
"""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs.dense.engine import DenseEngine
from rocs_ppl.gibbs.target import Target

_STEP = 16


def padded(target: Target) -> Target:
    engine = target.engine
    if not isinstance(engine, DenseEngine) or target.sizes is not None:
        return target
    sizes = engine.outcomes.shape
    shape = [size + -size % _STEP for size in sizes]
    outcomes = _resized(engine.outcomes, shape)
    similarities = [
        None if side is None else _resized(side, (size, size), fill=-1)
        for side, size in zip(engine.similarities, shape, strict=False)
    ]
    given = engine.covariates
    covariates = None if given is None else _resized(given, (len(given), *shape))
    engine = DenseEngine.of(
        target.design.kind, outcomes > 0, outcomes != 0, similarities, covariates
    )
    return Target(target.design, engine, target.step_size, tuple(map(np.int32, sizes)))


def extended(params: Parameters, target: Target) -> Parameters:
    """With the nodes that pad the target."""
    return params if target.sizes is None else _with_nodes(params, target.engine.outcomes.shape)


def trimmed(params: Parameters, target: Target) -> Parameters:
    """With the real nodes alone."""
    return params if target.sizes is None else _with_nodes(params, list(map(int, target.sizes)))


def _with_nodes(params: Parameters, counts: Sequence[int]) -> Parameters:
    def each(parts: Any) -> Any:
        return tuple(
            jax.tree.map(lambda x, count=count: _resized(x, (count, *x.shape[1:])), part)
            for part, count in zip(parts, counts, strict=False)
        )

    return params._replace(sides=each(params.sides), effects=each(params.effects))


def _resized(array: Any, shape: Sequence[int], fill: float = 0) -> Any:
    array = array[tuple(map(slice, shape))]
    widths = [(0, new - old) for new, old in zip(shape, array.shape, strict=True)]
    return array.__array_namespace__().pad(array, widths, constant_values=fill)
