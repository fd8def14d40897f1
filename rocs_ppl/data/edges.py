"""Graphs, matrices and edge lists in one form: weighted pairs of node positions."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.choices import Choices
from rocs_ppl.data.columns import named_ends
from rocs_ppl.data.graphs import Graph, as_graph, is_graph
from rocs_ppl.data.limits import MAX_EDGES, MAX_NODES, check_size
from rocs_ppl.data.nodes import NodeIndex, as_index, as_pandas
from rocs_ppl.data.weights import edge_weights

_MOST_EDGE_COLUMNS = 50
_ORIGINS: dict[Any, Any] = {True: "directed graph", False: "undirected graph", None: "list"}


@dataclass(frozen=True)
class Edges:
    """Weighted pairs as the user gave them: with signs, zeros, repeats and self-loops.

    Attributes
    ----------
    rows, columns : NodeIndex
        What `sources` and `targets` index; the same object unless bipartite.
    sources, targets : ndarray of int
    weights : ndarray of float
        1 where the input has none. Only a matrix can hold NaN, for an unknown pair.
    origin : {"matrix", "list", "directed graph", "undirected graph"}
        A matrix gives each nonzero entry, so a symmetric one gives both directions.
        A list or a graph gives each edge as often as it lists it. A list that says that it is
        directed counts as a directed graph.
    note : str
        Which columns or attributes were used, in words.
    """

    rows: NodeIndex
    columns: NodeIndex
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    origin: Literal["matrix", "list", "directed graph", "undirected graph"]
    note: str = ""

    def __post_init__(self) -> None:
        invalid = np.isinf(self.weights) if self.origin == "matrix" else ~np.isfinite(self.weights)
        if invalid.any():
            raise ValueError(f"Weights must be finite numbers, but {self.describe(invalid)}.")

    @property
    def nodes(self) -> NodeIndex:
        """The nodes of a graph that is not bipartite."""
        return self.rows

    def describe(self, mask: np.ndarray) -> str:
        """Name the first pair that `mask` selects, and its value, for an error message."""
        first = int(mask.argmax())
        pair = self.rows.names[self.sources[first]], self.columns.names[self.targets[first]]
        return f"the pair {pair!r} has the value {self.weights[first]:g}"

    def select(self, mask: np.ndarray) -> Edges:
        """Keep the pairs that `mask` selects."""
        kept = {name: getattr(self, name)[mask] for name in ("sources", "targets", "weights")}
        return replace(self, **kept)

    def with_directions(self, one_way: np.ndarray) -> Edges:
        """Make the pairs arcs, if any is `one_way`. Each of the others then gives two."""
        if not one_way.any() or self.rows is not self.columns:
            return self
        back = self.select(~one_way & (self.sources != self.targets))
        return replace(
            self,
            sources=np.append(self.sources, back.targets),
            targets=np.append(self.targets, back.sources),
            weights=np.append(self.weights, back.weights),
            origin="directed graph",
        )

    def with_nodes(self, nodes: Any) -> Edges:
        """Renumber by a full list of nodes, or a pair of lists (or None) if bipartite."""
        bipartite = self.rows is not self.columns
        rows, columns = both_sides(nodes, "nodes") if bipartite else (nodes, None)
        rows = self.rows if rows is None else NodeIndex(rows)
        columns = self.columns if columns is None else NodeIndex(columns)
        columns = columns if bipartite else rows
        sources = rows.positions(self.rows.index, "the list of nodes")[self.sources]
        targets = columns.positions(self.columns.index, "the list of nodes")[self.targets]
        return replace(self, rows=rows, columns=columns, sources=sources, targets=targets)


def both_sides(value: Any, name: str) -> tuple[Any, Any]:
    """Unpack an argument that a bipartite network takes as ``(rows, columns)``."""
    if value is None:
        return None, None
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ValueError(
            f"For a bipartite network, `{name}` is a pair (rows, columns); either may be None."
        )
    return value[0], value[1]


def as_edges(data: Any, bipartite: bool = False) -> Edges:
    """Convert a NetworkX or igraph graph, an array, a sparse matrix or a labelled table matrix."""
    if isinstance(data, Edges):
        return data
    if is_graph(data):
        return graph_edges(as_graph(data, only=("weight", "sign")), Choices(bipartite))
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise TypeError(f"Expected a graph or a matrix; to read {str(data)!r}, use read_network.")
    return _matrix_edges(as_pandas(data), bipartite)


def graph_edges(graph: Graph, choices: Choices) -> Edges:
    """Convert a graph, with the weights that its attributes' names or the user point to."""
    weights, note = edge_weights(graph.attributes, choices)
    note = "; ".join(filter(None, (graph.note, note)))
    sources, targets = graph.sources, graph.targets
    if not (graph.is_two_mode if choices.bipartite is None else choices.bipartite):
        nodes = NodeIndex(graph.names)
        edges = Edges(nodes, nodes, sources, targets, weights, _ORIGINS[graph.is_directed], note)
        return edges if graph.one_way is None else edges.with_directions(graph.one_way)

    if graph.sides is None or not set(graph.sides) <= {0, 1}:
        raise ValueError(
            "A bipartite graph needs the node attribute 'bipartite' on every node: "
            "0 for rows and 1 for columns."
        )
    is_column = np.array(graph.sides, dtype=bool)
    if (within := is_column[sources] == is_column[targets]).any():
        edge = tuple(graph.names[end[within.argmax()]] for end in (sources, targets))
        raise ValueError(f"The edge {edge!r} joins two nodes of one side.")
    place = np.where(is_column, is_column.cumsum(), (~is_column).cumsum()) - 1
    sources, targets = np.where(is_column[sources], [targets, sources], [sources, targets])
    rows, columns = (NodeIndex(compress(graph.names, side)) for side in (~is_column, is_column))
    return Edges(rows, columns, place[sources], place[targets], weights, "undirected graph", note)


def square_labels(frame: pd.DataFrame) -> tuple[pd.Index, pd.Index]:
    """Return the row and column labels of a table whose two axes name the same nodes."""
    rows, columns = as_index(frame.index), as_index(frame.columns)
    if len(rows) == len(columns) and not rows.isin(columns).any():
        # pandas reads numbers as integers down the side and as text along the top.
        by_text = dict(zip(map(str, rows), rows, strict=True))
        if set(by_text) == set(columns):
            return rows, as_index([by_text[column] for column in columns])
        # R numbers the rows, calls nameless columns V1, V2, ..., and puts an X before a digit.
        numbers = [str(number) for number in range(len(rows) + 1)]
        if columns.tolist() in ([f"V{n}" for n in numbers[1:]], [f"X{name}" for name in rows]):
            return rows, rows
        if rows.equals(pd.RangeIndex(len(rows))) or rows.tolist() in (numbers[:-1], numbers[1:]):
            return columns, columns
    return rows, columns


def as_dense(matrix: Any) -> Any:
    """Return a sparse matrix as an array, and anything else as it is."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def as_numbers(matrix: Any, what: str) -> Any:
    """Return a 2-D numeric array, or a sparse matrix as it is. Gaps become NaN."""
    if not sparse.issparse(matrix):
        try:
            if isinstance(matrix, pd.DataFrame):
                matrix = matrix.to_numpy(dtype=float, na_value=np.nan)
            elif isinstance(matrix, np.ma.MaskedArray):
                matrix = np.ma.filled(matrix.astype(float), np.nan)
            matrix = np.asarray(matrix)
            matrix = matrix if matrix.dtype.kind in "biufc" else matrix.astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The {what} must hold numbers only: {error}.") from None
    if matrix.ndim != 2:
        raise ValueError(f"The {what} must have two dimensions, but has shape {matrix.shape}.")
    if matrix.dtype.kind == "c":
        raise ValueError(f"The {what} must hold real numbers, not complex ones.")
    return matrix


def is_edge_table(table: pd.DataFrame) -> bool:
    """Whether two columns are named as the ends of edges, and are not nodes of a matrix."""
    ends = named_ends(table.columns) if table.shape[1] <= _MOST_EDGE_COLUMNS else None
    return ends is not None and not table.columns[list(ends)].isin(table.index).any()


def _matrix_edges(data: Any, bipartite: bool) -> Edges:
    labelled = isinstance(data, pd.DataFrame)
    if labelled and is_edge_table(data):
        raise ValueError("This table is an edge list, not a matrix: use Network.from_edges.")
    shape = data.shape if labelled else (data := as_numbers(data, "matrix")).shape
    if not bipartite and shape[0] != shape[1]:
        raise ValueError(
            f"The matrix is {shape[0]} by {shape[1]}, not square. Set bipartite=True if its rows "
            "and columns are different nodes; for an edge list use Network.from_edges, or for a "
            "file or a MixedGraph set layout='edges'."
        )
    check_size(max(shape), MAX_NODES, "nodes")
    entries = sparse.coo_array(as_numbers(data, "matrix"), dtype=float, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    check_size(entries.nnz, MAX_EDGES, "edges")
    sources, targets = (np.asarray(axis, dtype=np.int64) for axis in entries.coords)

    row_names, column_names = (data.index, data.columns) if labelled else map(range, shape)
    if labelled and not bipartite:
        row_names, column_names = square_labels(data)
    rows, columns = NodeIndex(row_names), NodeIndex(column_names)
    if not bipartite:
        targets = rows.positions(columns.index, "the matrix's rows, but heads a column")[targets]
        columns = rows
    return Edges(rows, columns, sources, targets, entries.data, "matrix")
