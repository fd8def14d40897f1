"""Tables of edges, nodes, labels and features, all read through `read_grid`."""

from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.cells import Grid, text_grid
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import find_column, listed, named_column
from rocs_ppl.data.ends import end_columns
from rocs_ppl.data.formats import TABLE_READERS
from rocs_ppl.data.formats.others import table_text
from rocs_ppl.data.headers import from_header_on, has_header, has_row_numbers, with_header
from rocs_ppl.data.nodes import NodeIndex, as_index
from rocs_ppl.data.source import FilePath, Source, reading
from rocs_ppl.data.spellings import check_spellings
from rocs_ppl.data.vocabulary import LABEL_NAMES, NODE_NAMES


def read_grid(file: Source, known: pd.Index | None = None, expect_header: bool = False) -> Grid:
    """Return a table's cells from its header on. `known` are names that it may list."""
    read = TABLE_READERS.get(file.format)
    return from_header_on(read(file) if read else text_grid(table_text(file), known), expect_header)


def as_text(nodes: NodeIndex) -> pd.Index:
    """Return the nodes as a file would spell them."""
    return nodes.index if nodes.index.inferred_type == "string" else nodes.index.map(str)


def from_text(names: Any, nodes: NodeIndex) -> pd.Index:
    """Replace each name from a file with the node that is spelled that way, if there is one."""
    if nodes.index.inferred_type == "string":
        return as_index(list(names))
    by_text = dict(zip(as_text(nodes), nodes, strict=True))
    return as_index([by_text.get(name, name) for name in names])


def edge_table(
    grid: Grid, choices: Choices, known: pd.Index | None = None
) -> tuple[pd.DataFrame, tuple[int, int]]:
    """Return a grid of edges under its column names, and the two columns of nodes."""
    cells, header = grid.cells, grid.header or choices.header
    if header is None:
        header = isinstance(choices.source, str) or has_header(cells, 2, known)
    if header is None and known is None:  # beside known nodes, a line of none of them is a header
        remedy = "Start the file with the header source,target, or set header=True or header=False"
        raise unclear(cells, f"It is unclear whether line {cells.index[0]} is a header", remedy)
    table = with_header(cells, header is not False)
    if header is False and choices.source is None:
        lengths = (cells != "").sum(axis=1)
        if (uneven := lengths != lengths.iloc[0]).any():
            lines = f"Lines {cells.index[0]} and {uneven.idxmax()}"
            remedy = "If each line is one edge, name its ends by number, as in source=1, target=2"
            raise unclear(cells, f"{lines} have different numbers of filled cells", remedy)
    if table.shape[1] > 2 and has_row_numbers(table):
        table = table.iloc[:, 1:]
    ends = end_columns(table, choices)
    if (blank := (table.iloc[:, list(ends)] == "").any(axis=1)).any():
        raise ValueError(f"Line {blank.idxmax()} does not name two nodes.")
    return table, ends


def read_pairs(path: FilePath, rows: NodeIndex, columns: NodeIndex) -> pd.DataFrame:
    """Read a list of pairs of these nodes, as ``source`` and ``target``."""
    with reading(path) as file:
        known = as_text(rows).append(as_text(columns))
        table, ends = edge_table(read_grid(file), Choices(rows is not columns), known)
    source, target = (table.iloc[:, end] for end in ends)
    return pd.DataFrame({"source": from_text(source, rows), "target": from_text(target, columns)})


def read_node_table(
    path: FilePath, nodes: NodeIndex | None = None, expect_header: bool = False
) -> pd.DataFrame:
    """Read a table with a row for each node, as text, indexed by node.

    Parameters
    ----------
    nodes
        Nodes known from elsewhere. They tell a header from data and the column of nodes from the
        others, and a name spelled like one of them becomes that node.
    expect_header
        Whether the first line is a header when nothing tells; by default that is an error.
    """
    known = None if nodes is None else as_text(nodes)
    with reading(path) as file:
        cells, *_, header = read_grid(file, known)
        header = header or has_header(cells, 1, known)
        if header is None and not expect_header:
            doubt = f"It is unclear whether {cells.iat[0, 0]!r} is a node or a header"
            raise unclear(cells, doubt, "Start the file with a header whose first column is node")
        table = with_header(cells, header is not False)
        key = _node_column(table, known)
        if key > 0 and has_row_numbers(table):
            table, key = table.iloc[:, 1:], key - 1
        table = table[~table.duplicated()]
        names = table.iloc[:, key]
        if (blank := names == "").any():
            raise ValueError(f"Line {blank.idxmax()} does not name a node.")
        if (again := names.duplicated()).any():
            line = again.idxmax()
            raise ValueError(f"Line {line} lists node {names[line]!r} again, with other values.")
        check_spellings(names.to_frame())
    index = as_index(names.tolist()) if nodes is None else from_text(names, nodes)
    return table.iloc[:, np.arange(table.shape[1]) != key].set_axis(index.rename("node"))


def _node_column(table: pd.DataFrame, known: pd.Index | None) -> int:
    named = find_column(table, NODE_NAMES)
    if known is None or table.shape[1] == 1:
        return named or 0
    candidates = [named or 0, *range(min(table.shape[1], 5))]
    matches = [known.isin(table.iloc[:, column]).sum() for column in candidates]
    # Small numbers in any column look like numbered nodes, so the usual column goes first.
    if matches[0] and (named is not None or table.columns[0] != ""):
        return candidates[0]
    if matches[0] and table.shape[1] > 2 and matches[0] == max(matches[2:]):
        doubt = "It is unclear whether the first column holds nodes or row numbers"
        raise unclear(table, doubt, "Give the column of nodes the heading node")
    return candidates[int(np.argmax(matches))]


def read_labels(path: FilePath, nodes: NodeIndex | None = None, label: Any = None) -> pd.Series:
    """Read the classes of some nodes, as text. A node with an empty cell is unlabelled.

    Parameters
    ----------
    path
        A table with a column of nodes and a column of classes.
    nodes
        The graph's nodes, so that ``7`` in the file finds row 7 of a matrix.
    label
        The column of classes, if there are several and none is called ``label`` or ``class``.
    """
    table = read_node_table(path, nodes, expect_header=nodes is not None)
    with reading(path):
        column = find_column(table, LABEL_NAMES) if label is None else named_column(table, label)
        if table.shape[1] == 0:
            raise ValueError("Labels need two columns, the node and its class.")
        if column is None and table.shape[1] > 1:
            doubt = f"It is unclear which of {listed(table.columns)} holds the classes"
            raise unclear(table, doubt, "Call it label, or name it with label=")
        labels = table.iloc[:, column or 0]
        labels = labels[labels != ""]
        check_spellings(labels.to_frame())
    return labels.rename("label")
