"""Edge lists, whether tables, arrays or tuples, as `Edges`."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import find_column, listed, named_ends, plain
from rocs_ppl.data.edges import Edges, graph_edges
from rocs_ppl.data.ends import end_columns
from rocs_ppl.data.graphs import as_graph, attribute_table, is_graph
from rocs_ppl.data.limits import MAX_EDGES, check_size
from rocs_ppl.data.nodes import NodeIndex, as_index, as_pandas, pair_ends
from rocs_ppl.data.vocabulary import ONE_WAY
from rocs_ppl.data.weights import edge_weights

_AS_LISTED = Choices()


def list_edges(edges: Any, choices: Choices = _AS_LISTED) -> Edges:
    """Convert a table, an array, a graph, or pairs or triples with a weight or attributes."""
    edges = as_pandas(edges)
    if is_graph(edges):
        return graph_edges(as_graph(edges), choices)
    if hasattr(edges, "__array__") and not isinstance(edges, pd.DataFrame) and np.ndim(edges) == 2:
        edges = _array_table(np.asarray(edges), choices)
    if isinstance(edges, pd.DataFrame):
        return table_edges(edges, end_columns(edges, choices), choices)
    # A multigraph's `edges` lists keys where weights would stand, and `edges()` does not.
    edges = list(edges() if callable(edges) else edges)
    thirds = [
        edge[2:] if isinstance(edge, tuple | list) and len(edge) == 3 else () for edge in edges
    ]
    ends = pair_ends(
        [edge[:2] if third else edge for edge, third in zip(edges, thirds, strict=True)]
    )
    given = [{} if not t else t[0] if isinstance(t[0], dict) else {"weight": t[0]} for t in thirds]
    return _numbered(*ends, *edge_weights(attribute_table(given), choices), choices)


def _array_table(array: np.ndarray, choices: Choices) -> pd.DataFrame:
    table = pd.DataFrame(array)
    is_wide = len(array) == 2 < array.shape[1] and (array.dtype.kind in "iu" or array.shape[1] > 3)
    if is_wide and choices.source is None and choices.weight is None:
        raise unclear(
            table,
            "It is unclear whether this array of two rows has an edge in each column",
            "If so, pass its transpose, edges.T. If each row is one, set source=0, target=1",
        )
    return table


def table_edges(table: pd.DataFrame, ends: tuple[int, int], choices: Choices) -> Edges:
    """Convert a table whose two columns of nodes are known. It may say which edges are arcs."""
    if ends[0] == ends[1]:
        raise ValueError("The source and the target must be different columns.")
    names = table.columns[list(ends)].tolist()
    weights, note = edge_weights(table, choices, ends)
    note = "; ".join(filter(None, (f"nodes from columns {listed(names)}", note)))
    sources, targets = (as_index(table.iloc[:, end]) for end in ends)
    edges = _numbered(sources, targets, weights, note, choices)
    if choices.bipartite is None and _name_different_things(*names):
        check_sides_are_settled(edges, table)
    kinds = find_column(table, ["type", "direction"])
    if kinds is None or kinds in ends:
        return edges
    one_way = table.iloc[:, kinds].astype(str).str.casefold().map(ONE_WAY)
    return edges if one_way.isna().any() else edges.with_directions(one_way.to_numpy(dtype=bool))


def _name_different_things(first: Any, second: Any) -> bool:
    """Whether two columns are headed as userId and movieId are, and unlike citing and cited."""
    names = [re.sub(r"\d", "", plain(name)) for name in (first, second)]
    alike = len({name.removeprefix("id")[:3] for name in names}) == 1 or min(map(len, names)) < 3
    return not (alike or named_ends([first, second]))


def check_sides_are_settled(edges: Edges, table: pd.DataFrame) -> None:
    """Ask if the two ends may number different things, as users and films, each from 1."""
    shared = edges.nodes.index[np.intersect1d(edges.sources, edges.targets)]
    if len(shared) and all(str(name).isdecimal() for name in shared.tolist()):
        raise unclear(
            table,
            f"It is unclear whether {shared[0]} is the same node at both ends",
            "Set bipartite=True if the columns number different things, or else bipartite=False",
        )


def _numbered(
    sources: pd.Index, targets: pd.Index, weights: np.ndarray, note: str, choices: Choices
) -> Edges:
    check_size(len(weights), MAX_EDGES, "edges")
    blank = sources.isna() | targets.isna()
    if blank.any():
        first = int(blank.argmax())
        raise ValueError(f"The edge ({sources[first]}, {targets[first]}) lacks a node.")
    if choices.bipartite:
        rows, row_positions = NodeIndex.from_mentions(sources)
        columns, column_positions = NodeIndex.from_mentions(targets)
        return Edges(rows, columns, row_positions, column_positions, weights, "list", note)
    nodes, positions = NodeIndex.from_mentions(sources.append(targets))
    first_ends, second_ends = np.split(positions, 2)
    return Edges(nodes, nodes, first_ends, second_ends, weights, "list", note)
