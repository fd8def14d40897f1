"""Padding of the axis that inner loops run along."""

from typing import Any

from jax import Array

from rocs_ppl.data.kinds import Kind

# Leftover elements are computed one at a time, at many times the cost of a full vector's.
WIDTH = 64


def pad(array: Any, fill: float = 0.0) -> Array:
    """Extend the last axis to a whole number of vectors."""
    widths = [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % WIDTH)]
    return array.__array_namespace__().pad(array, widths, constant_values=fill)


def by_side(kind: Kind, pairs: Any) -> tuple[Array, ...]:
    """A row-by-column matrix as each side reads it: node by partner."""
    if kind == "undirected":
        return (pad(pairs),)
    both = pad(pairs), pad(pairs.T)
    return both if kind == "bipartite" else (pairs.__array_namespace__().hstack(both),)
