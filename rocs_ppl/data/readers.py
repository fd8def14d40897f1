"""Networks and weighted graphs from files."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.cells import Grid
from rocs_ppl.data.choices import Choices, Layout
from rocs_ppl.data.edge_lists import check_sides_are_settled, list_edges, table_edges
from rocs_ppl.data.edges import Edges, as_edges, both_sides, graph_edges
from rocs_ppl.data.formats import GRAPH_READERS, MATRIX_READERS
from rocs_ppl.data.kinds import Outcome
from rocs_ppl.data.layouts import as_matrix, is_matrix
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.source import FilePath, Source, reading
from rocs_ppl.data.spellings import check_spellings
from rocs_ppl.data.tables import edge_table, from_text, read_grid, read_node_table, read_pairs
from rocs_ppl.markup import counted

# The comments in which KONECT and SNAP state a file's kind.
_KONECT = re.compile(r"% *(sym|asym|bip)( +\w+| *$)")
_SNAP_DIRECTED = re.compile(r"(?i)# *directed (graph|network)\b")
_FEW_NODES = 10


def read_network(
    path: FilePath,
    nodes: Any = None,
    bipartite: bool | None = None,
    directed: bool | None = None,
    missing: Any = None,
    similarity: Any = None,
    features: Any = None,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | bool | None = None,
    header: bool | None = None,
    layout: Layout | None = None,
    outcome: Outcome = "binary",
) -> Network:
    """Read a network from a file. Names in tables stay text, exactly as typed.

    Parameters
    ----------
    path
        An edge list or a matrix as delimited text, xlsx or Parquet; GraphML, GEXF, GML, Pajek or
        SIF; Matrix Market, ``.npy``, ``.npz`` or ``.mat``. It may be compressed (``.gz``,
        ``.bz2``, ``.xz``). ``"file#part"`` chooses a sheet, a variable or one network of several.
    nodes
        Every node in order, isolated ones too, as a file or a list; a pair if bipartite.
        They name the rows of a matrix that has no names.
    bipartite, directed, missing, similarity, features, outcome
        As for `Network`, with a file allowed wherever it takes data. By default the kind is the
        one that the file states, if it states one.
    source, target, weight
        An edge list's columns, by name, or by number from 1 if it has no header. ``weight=False``
        counts every listed edge, or every positive entry of a matrix, as a link.
    header
        Whether an edge list's first line is a header, where that is unclear.
    layout : {"edges", "matrix"}, optional
        What a table is, where that is unclear.
    """
    if bipartite is None and (directed or _is_path(nodes)):  # either implies one set of nodes
        bipartite = False
    choices = Choices(bipartite, source, target, weight, header, layout, outcome != "binary")
    edges = file_edges(path, nodes, choices)
    if _is_path(missing):
        missing = read_pairs(missing, edges.rows, edges.columns)
    similarity = _for_each_side(edges, similarity, "similarity", _read_similarity)
    features = _for_each_side(edges, features, "features", read_features)
    bipartite = edges.rows is not edges.columns
    return Network(edges, bipartite, directed, missing, similarity, features, outcome=outcome)


def read_edges(path: FilePath, nodes: Any = None, **options: Any) -> Edges:
    """Read any graph file with its weights and their signs. `options` are those of `Choices`."""
    return file_edges(path, nodes, Choices(**options, signed=True))


def file_edges(path: FilePath, nodes: Any, choices: Choices) -> Edges:
    """Read a file by its format. `nodes` is as for `read_network`."""
    with reading(path) as file:
        if file.format in GRAPH_READERS:
            edges = graph_edges(GRAPH_READERS[file.format](file), choices)
        elif file.format in MATRIX_READERS:
            edges = _array_edges(MATRIX_READERS[file.format](file), choices)
        else:
            grid = read_grid(file, None, bool(choices.header) or isinstance(choices.source, str))
            edges = _grid_edges(grid, choices)
    if choices.weight is False and edges.origin == "matrix":
        unused = counted(int((abs(abs(edges.weights) - 1) > 0).sum()), "unused weight")
        edges = replace(edges, weights=np.sign(edges.weights), note=unused)
    nodes = _for_each_side(edges, nodes, "nodes", _read_nodes)
    return _named_by_position(edges, nodes).with_nodes(nodes)


def _array_edges(array: Any, choices: Choices) -> Edges:
    if choices.layout != "edges":
        return as_edges(array, bool(choices.bipartite))
    if not isinstance(array, np.ndarray) or array.ndim != 2:
        raise ValueError("An edge list is a dense array with a row for each edge, but this is not.")
    is_edge_index = len(array) == 2 and array.shape[1] > 3  # as PyTorch Geometric holds edges
    table = pd.DataFrame(array.T if is_edge_index else array).convert_dtypes()  # MATLAB's 1.0 is 1
    return list_edges(table.set_axis(range(1, table.shape[1] + 1), axis=1), choices)


def _grid_edges(grid: Grid, choices: Choices) -> Edges:
    banner = None if grid.header else next(filter(None, map(_KONECT.match, grid.comments)), None)
    stated = banner[1] if banner else "asym" * any(map(_SNAP_DIRECTED.match, grid.comments))
    if banner and choices.source is None and not choices.header:  # its columns have fixed places
        weight = 3 if choices.weight is None and grid.cells.shape[1] > 2 else choices.weight
        choices = replace(choices, source=1, target=2, weight=weight)
    if (is_ratings := grid.delimiter == "::") and choices.source is None:  # as MovieLens's are
        choices = replace(choices, source=1, target=2)
    if stated == "bip":
        if choices.bipartite is False:
            raise ValueError("The file says that it is bipartite, so its sides cannot be one set.")
        choices = replace(choices, bipartite=True)
    layout = choices.settled_layout
    if layout == "matrix" or (layout is None and not stated and is_matrix(grid.cells)):
        return as_edges(as_matrix(grid.cells), bool(choices.bipartite))
    table, ends = edge_table(grid, choices)
    edges = table_edges(table, ends, choices)
    if edges.rows is edges.columns:
        check_spellings(table.iloc[:, list(ends)], edges.nodes.names)
    else:
        for end, side in zip(ends, (edges.rows, edges.columns), strict=True):
            check_spellings(table.iloc[:, [end]], side.names)
    is_bare = not stated and pd.api.types.is_integer_dtype(table.columns)
    if choices.bipartite is None and (is_ratings or (is_bare and _count_apart(edges))):
        check_sides_are_settled(edges, table)
    return edges.with_directions(np.ones(len(edges.weights), bool)) if stated == "asym" else edges


def _count_apart(edges: Edges) -> bool:
    """Whether both ends run from the first node with no gap, one further, as two numberings do."""
    rows, columns = np.bincount(edges.sources), np.bincount(edges.targets)
    # A few nodes may do so by chance, but seldom with a self-loop.
    is_telling = len(edges.nodes) >= _FEW_NODES or (edges.sources == edges.targets).any()
    return bool(is_telling and len(rows) != len(columns) and rows.all() and columns.all())


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _for_each_side(
    edges: Edges, value: Any, name: str, read: Callable[[FilePath, NodeIndex], Any]
) -> Any:
    """Read what is given as a file, for the one side or for both."""
    if edges.rows is edges.columns:
        return read(value, edges.rows) if _is_path(value) else value
    halves = zip(both_sides(value, name), (edges.rows, edges.columns), strict=True)
    return tuple(read(half, side) if _is_path(half) else half for half, side in halves)


def _read_nodes(path: FilePath, nodes: NodeIndex) -> pd.Index:
    names = read_node_table(path, nodes).index
    is_new = ~names.isin(nodes.index)
    # Names for a matrix's rows stay text, even those that look like row numbers.
    return names.map(str) if is_new.any() and isinstance(nodes.index, pd.RangeIndex) else names


def _named_by_position(edges: Edges, nodes: Any) -> Edges:
    """Give a matrix that has no names of its own those of `nodes`, in order."""

    def rename(side: NodeIndex, names: Any) -> NodeIndex:
        if names is None or not isinstance(side.index, pd.RangeIndex):
            return side
        named = NodeIndex(names)
        if len(named) != len(side):
            raise ValueError(f"{len(named)} nodes are listed for a matrix side of {len(side)}.")
        return side if named.index.isin(side.index).all() else named

    if edges.origin != "matrix":
        return edges
    if edges.rows is edges.columns:
        rows = rename(edges.rows, nodes)
        return replace(edges, rows=rows, columns=rows)
    return replace(
        edges, rows=rename(edges.rows, nodes[0]), columns=rename(edges.columns, nodes[1])
    )


def _read_similarity(path: FilePath, nodes: NodeIndex) -> Any:
    with reading(path) as file:
        if file.format in MATRIX_READERS:
            return MATRIX_READERS[file.format](file)
        matrix = as_matrix(read_grid(file).cells)
    if isinstance(matrix, pd.DataFrame):
        matrix.index, matrix.columns = (from_text(axis, nodes) for axis in matrix.axes)
    return matrix


def read_features(path: FilePath, nodes: NodeIndex) -> Any:
    """A matrix with a row for each node, or a table that names its nodes."""
    if Source.parse(path).format in MATRIX_READERS:
        with reading(path) as file:
            return MATRIX_READERS[file.format](file)
    return read_node_table(path, nodes, expect_header=True)
