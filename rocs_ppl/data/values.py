"""The count or the sign on each link."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from rocs_ppl.data.edges import Edges
from rocs_ppl.data.kinds import Kind, Outcome

MAX_COUNT = 10_000_000
"""Single precision holds whole numbers up to about here."""


def totals(edges: Edges) -> sparse.csr_array:
    """Source by target, the sum of the weights that are given in that direction."""
    shape = len(edges.rows), len(edges.columns)
    return sparse.csr_array((edges.weights, (edges.sources, edges.targets)), shape=shape)


def is_mirrored(edges: Edges) -> bool:
    """Whether a list or a matrix has every pair both ways, with the same total."""
    given = totals(edges.select(edges.sources != edges.targets))
    return edges.origin != "undirected graph" and given.nnz > 0 and not (given != given.T).nnz


def check_counts(edges: Edges) -> None:
    if (invalid := (edges.weights < 0) | (edges.weights % 1 > 0)).any():
        raise ValueError(
            f"Counts must be whole numbers from 0 up, but {edges.describe(invalid)}. Round the "
            "weights in a unit that makes 1 the least that matters, or set outcome='binary'."
        )


def values_on(links: np.ndarray, edges: Edges, kind: Kind, outcome: Outcome) -> np.ndarray | None:
    """The value of each of the `links` that these edges make, if they have values."""
    if outcome == "binary":
        return None
    return (_counts if outcome == "count" else _signs)(links, edges, kind).astype(np.int32)


def _sums(links: np.ndarray, edges: Edges, kind: Kind) -> np.ndarray:
    """Repeats add up. So do an undirected pair's two directions, unless they mirror each other."""
    given = totals(edges)
    both_ways = kind == "undirected" or (kind == "directed" and edges.origin == "undirected graph")
    if both_ways and not is_mirrored(edges):
        given = given + given.T
    return given[*links.T] if len(links) else np.zeros(0)


def _signs(links: np.ndarray, edges: Edges, kind: Kind) -> np.ndarray:
    positive, negative = (
        _sums(links, replace(edges, weights=1.0 * (sign * edges.weights > 0)), kind) > 0
        for sign in (1, -1)
    )
    if (mixed := positive & negative).any():
        row, column = links[mixed.argmax()]
        raise ValueError(
            f"The pair {(edges.rows.names[row], edges.columns.names[column])!r} has a positive and "
            "a negative edge, and a link has one sign. "
            + "Set directed=True if its two directions differ. " * (kind == "undirected")
            + "If it is listed several times, keep one row, such as the last or their sum."
        )
    return np.where(positive, 1, -1)


def _counts(links: np.ndarray, edges: Edges, kind: Kind) -> np.ndarray:
    values = _sums(links, edges, kind)
    if values.max(initial=0) > MAX_COUNT:
        raise ValueError(
            f"A pair's count is {values.max():,.0f}, and the limit is {MAX_COUNT:,}. Count in a "
            "larger unit."
        )
    return values
