"""The edges of a mixed graph, from any input, by the rules that a network's are read by."""

import os
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import find_column
from rocs_ppl.data.edge_lists import list_edges
from rocs_ppl.data.edges import Edges, as_edges, is_edge_table
from rocs_ppl.data.graphs import is_graph
from rocs_ppl.data.nodes import as_pandas
from rocs_ppl.data.readers import file_edges
from rocs_ppl.data.vocabulary import WEIGHT_NAMES


def signed_edges(data: Any, nodes: Any = None, **options: Any) -> Any:
    """Return a file, a graph or an edge list as `Edges`. A matrix stays one, to be used in place.

    `nodes` and `options` are as for `read_network`.
    """
    choices, data = Choices(**options, signed=True), as_pandas(data)
    if isinstance(data, str | os.PathLike):
        data = file_edges(data, nodes, choices)
    elif is_graph(data) or _is_edge_list(data, choices):
        data = list_edges(data, choices).with_nodes(nodes)
    elif nodes is not None:
        data = as_edges(data).with_nodes(nodes)
    if isinstance(data, Edges) and data.rows is not data.columns:
        raise ValueError(
            "Nodes are classified in a graph with one set of nodes, not two. If no name is on "
            "both sides, set bipartite=False."
        )
    return data


def _is_edge_list(data: Any, choices: Choices) -> bool:
    if choices.settled_layout is not None:
        return choices.settled_layout == "edges"
    if isinstance(data, pd.DataFrame):
        if is_edge_table(data):
            return True
        is_numeric = all(map(pd.api.types.is_numeric_dtype, data.dtypes))
        if not pd.api.types.is_integer_dtype(data.index):  # its rows have names
            return False
        has_weights = find_column(data, WEIGHT_NAMES) is not None and data.shape[1] <= 4
        return data.shape[0] != data.shape[1] or has_weights or not is_numeric
    if type(data).__name__.endswith(("EdgeView", "EdgeDataView")):  # NetworkX's graph.edges
        return True
    first = data[0] if isinstance(data, list) and data else None
    if isinstance(first, tuple | list) and any(isinstance(cell, str | dict) for cell in first):
        return True
    if not isinstance(first, tuple) or len(data) != len(first):
        return isinstance(first, tuple)
    if not np.array_equal(data, np.transpose(data)):
        remedy = "Set layout='edges' or layout='matrix'"
        raise unclear(pd.DataFrame(data), "It is unclear whether these tuples are edges", remedy)
    return False
