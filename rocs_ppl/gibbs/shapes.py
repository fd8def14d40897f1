"""Nodes that only pad a network, so that networks of about the same size share compiled code.

They follow the real ones, and have no known pair, cluster, relevance or effect. No move touches or
counts them, so the posterior is unchanged. Only the dense engine takes them.
"""

from collections.abc import Sequence
from typing import Any

import jax

from rocs_ppl.blockmodel.parameters import Parameters

_STEP = 16


def rounded_up(sizes: Sequence[int]) -> list[int]:
    return [size + -size % _STEP for size in sizes]


def with_nodes(params: Parameters, engine: Any, padding: bool) -> Parameters:
    """With the nodes that pad the engine, or with the real ones alone."""
    if engine.sizes is None:
        return params
    counts = list(map(int, engine.sizes))
    counts = rounded_up(counts) if padding else counts

    def each(parts: Any) -> Any:
        return tuple(
            jax.tree.map(lambda x, count=count: resized(x, (count, *x.shape[1:])), part)
            for part, count in zip(parts, counts, strict=False)
        )

    params = jax.device_get(params)  # on the host, this compiles nothing
    return params._replace(sides=each(params.sides), effects=each(params.effects))


def resized(array: Any, shape: Sequence[int]) -> Any:
    array = array[tuple(map(slice, shape))]
    widths = [(0, new - old) for new, old in zip(shape, array.shape, strict=True)]
    return array.__array_namespace__().pad(array, widths)
