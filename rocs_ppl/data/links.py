"""From weighted pairs to links and unknown pairs.

A pair of positions (i, j) is held as the key ``i * num_columns + j``, so that a set of pairs is
a sorted vector.
"""

from dataclasses import replace
from typing import get_args

import numpy as np

from rocs_ppl.data.edges import Edges
from rocs_ppl.data.kinds import Kind, Outcome
from rocs_ppl.data.values import check_counts, is_mirrored


def pair_keys(
    kind: Kind, shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return the sorted, distinct keys of pairs, without self-pairs, with i < j if undirected."""
    rows, columns = np.asarray(rows, dtype=np.int64), np.asarray(columns, dtype=np.int64)
    for positions, size in zip((rows, columns), shape, strict=True):
        if positions.size and not 0 <= positions.min() <= positions.max() < size:
            raise ValueError(f"Node positions must lie between 0 and {size - 1}.")
    if kind == "undirected":
        rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
    keys = rows * shape[1] + columns
    keys = np.sort(keys if kind == "bipartite" else keys[rows != columns], axis=None)
    return keys[np.diff(keys, prepend=-1) > 0]


def contains(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return whether each of `keys` is among `sorted_keys`."""
    return np.append(sorted_keys, -1)[np.searchsorted(sorted_keys, keys)] == keys


def interpret(
    edges: Edges, directed: bool | None, hidden: np.ndarray, outcome: Outcome
) -> tuple[Kind, Edges, np.ndarray]:
    """Return the kind of network, the edges that are links, and the unknown pairs' positions.

    The values of the `hidden` pairs have no part in any decision made here.
    """
    bipartite = edges.rows is not edges.columns
    if bipartite and directed:
        raise ValueError("A network cannot be both bipartite and directed.")
    if outcome not in get_args(Outcome):
        raise ValueError(f"outcome must be one of {get_args(Outcome)}, got {outcome!r}.")
    if not bipartite:
        edges = edges.select(edges.sources != edges.targets)
    if edges.origin == "matrix" and not bipartite and not directed:
        edges = _without_blank_triangle(edges, directed)
    if outcome == "sign":
        edges = replace(edges, weights=np.sign(edges.weights))
    blank = np.isnan(edges.weights)
    unknown = np.concatenate([hidden, _pairs(edges, blank)])

    kind: Kind = "undirected"
    if bipartite:
        kind = "bipartite"
    elif directed is None:
        known = without_pairs(edges, "undirected", unknown)
        is_lopsided = outcome != "binary" and edges.origin == "matrix" and not is_mirrored(known)
        is_directed = _is_directed(known) or (is_lopsided and len(known.weights))
        kind = "directed" if is_directed else "undirected"
    elif directed:
        kind = "directed"

    edges = without_pairs(edges, kind, unknown)
    if outcome == "count":
        check_counts(edges)
    if outcome == "binary" and (negative := edges.weights < 0).any():
        raise ValueError(
            f"A network's links cannot be negative, but {edges.describe(negative)}. "
            "To model the signs, set outcome='sign'; to classify nodes by them, use "
            "MixedGraph.from_signed (rocs classify)."
            + " To count every edge as a link, read it with weight=False."
            * (edges.origin != "matrix")
        )
    if outcome == "binary" and edges.origin == "matrix" and (weighted := edges.weights != 1).any():
        raise ValueError(
            f"The matrix is not binary (0, 1, or NaN for unknown): {edges.describe(weighted)}. "
            "To model counts, set outcome='count'. To count every positive entry as a link, pass "
            "`matrix > 0`, or for a file set weight=False."
        )
    return kind, edges.select(edges.weights != 0), unknown


def linked_pairs(edges: Edges, kind: Kind) -> np.ndarray:
    """Return the positions of edges. In a directed network an undirected graph's are two arcs."""
    links = np.column_stack([edges.sources, edges.targets])
    is_doubled = kind == "directed" and edges.origin == "undirected graph"
    return np.concatenate([links, links[:, ::-1]]) if is_doubled else links


def _pairs(edges: Edges, mask: np.ndarray) -> np.ndarray:
    return np.column_stack([edges.sources[mask], edges.targets[mask]])


def without_pairs(edges: Edges, kind: Kind, unknown: np.ndarray) -> Edges:
    """Drop the pairs whose state is unknown."""
    # An undirected graph's edge stands for two arcs, of which only one may be unknown.
    if not len(unknown) or (kind == "directed" and edges.origin == "undirected graph"):
        return edges
    shape = len(edges.rows), len(edges.columns)
    if kind == "undirected":
        unknown = np.concatenate([unknown, unknown[:, ::-1]])
    keys = edges.sources * shape[1] + edges.targets
    return edges.select(~contains(pair_keys("bipartite", shape, *unknown.T), keys))


_ONE_TRIANGLE = (
    "Only one triangle of the matrix is filled. Set directed=False if it is half of an "
    "undirected network, or directed=True if all its links point one way."
)


def _without_blank_triangle(edges: Edges, directed: bool | None) -> Edges:
    """A triangle left wholly blank means "as in the other triangle", not "unknown"."""
    size, blank, below = len(edges.rows), np.isnan(edges.weights), edges.sources > edges.targets
    whole = [half for half in (below, ~below) if (blank & half).sum() == size * (size - 1) // 2]
    if len(whole) != 1 or size < 3:
        return edges
    if directed is None:
        raise ValueError(_ONE_TRIANGLE)
    return edges.select(~whole[0])


def _is_directed(edges: Edges) -> bool:
    if edges.origin.endswith("graph"):
        return edges.origin == "directed graph"
    size, linked = len(edges.rows), edges.weights != 0
    if edges.origin == "list" and linked.all():
        return False
    sources, targets = edges.sources[linked], edges.targets[linked]
    reversed_keys = np.sort(targets * size + sources)
    if edges.origin == "list":
        one_way = ~linked & contains(reversed_keys, edges.sources * size + edges.targets)
        if one_way.any():
            raise ValueError(
                f"The edge list disagrees with itself: {edges.describe(one_way)}, but is linked "
                "the other way. Set directed=True, or directed=False to count it as a link."
            )
        return False
    if np.array_equal(np.sort(sources * size + targets), reversed_keys):
        return False
    if (sources < targets).all() or (sources > targets).all():
        raise ValueError(_ONE_TRIANGLE)
    return True
