"""Graphs in one form, whichever library or file they come from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.limits import MAX_EDGES, check_size
from rocs_ppl.data.nodes import NodeIndex


@dataclass(frozen=True)
class Graph:
    """Nodes in order, and edges with their attributes.

    Attributes
    ----------
    sources, targets : ndarray of int
        Positions in `names`.
    is_directed
        None if the format does not say, as for an edge list.
    one_way : ndarray of bool, optional
        Which edges are arcs, in a graph that may mix both.
    sides : sequence, optional
        Each node's 0 or 1, where the graph marks two sides.
    is_two_mode
        Whether its format says that the sides are different kinds of node.
    note
        Where the names come from, in words, if there was a choice.
    """

    names: Sequence[Any]
    sources: np.ndarray
    targets: np.ndarray
    attributes: pd.DataFrame
    is_directed: bool | None = False
    one_way: np.ndarray | None = None
    sides: Sequence[Any] | None = None
    is_two_mode: bool = False
    note: str = ""

    def named_by(self, attribute: str, values: Sequence[Any]) -> Graph:
        """Name the nodes by an attribute, unless some node lacks it or shares it."""
        sides = self.sides if self.is_two_mode and self.sides else [0] * len(values)
        if all(value is None for value in values):
            return self
        if None in values or len(set(zip(values, sides, strict=True))) < len(values):
            return replace(self, note=f"nodes go by their ids, since {attribute!r} is not distinct")
        return replace(self, names=values, note=f"nodes named by {attribute!r}")


def is_graph(data: Any) -> bool:
    """Whether this is a NetworkX or an igraph graph, without importing either."""
    return hasattr(data, "is_multigraph") or hasattr(data, "get_edgelist")


def as_graph(graph: Any, only: Collection[str] | None = None) -> Graph:
    """Convert a NetworkX or an igraph graph. `only` limits the edge attributes that are taken."""
    return (_from_networkx if hasattr(graph, "is_multigraph") else _from_igraph)(graph, only)


def _from_networkx(graph: Any, only: Collection[str] | None) -> Graph:
    # One flat list: a kept tuple for each edge would double the time, in garbage collection.
    flat = list(chain.from_iterable(graph.edges(data=True)))
    check_size(len(flat) // 3, MAX_EDGES, "edges")
    nodes = NodeIndex(graph.nodes)
    sources, targets = nodes.positions(flat[::3]), nodes.positions(flat[1::3])
    attributes = attribute_table(flat[2::3], only)
    sides = [data.get("bipartite", data.get("type")) for data in graph.nodes.values()]
    return Graph(nodes.names, sources, targets, attributes, graph.is_directed(), sides=sides)


def _from_igraph(graph: Any, only: Collection[str] | None) -> Graph:
    check_size(graph.ecount(), MAX_EDGES, "edges")
    sources, targets = np.array(graph.get_edgelist(), dtype=np.int64).reshape(-1, 2).T
    # igraph holds None where an edge has no value.
    given = [{k: v for k, v in edge.attributes().items() if v is not None} for edge in graph.es]
    of_nodes = {name: graph.vs[name] for name in graph.vs.attributes()}
    sides = of_nodes.get("bipartite", of_nodes.get("type"))
    nodes, attributes = range(graph.vcount()), attribute_table(given, only)
    converted = Graph(nodes, sources, targets, attributes, graph.is_directed(), sides=sides)
    return converted.named_by("name", of_nodes.get("name", []))


def attribute_table(
    edges: list[dict[Any, Any]], only: Collection[str] | None = None
) -> pd.DataFrame:
    """Return a column for each attribute. An edge that lacks one has 1, the neutral weight."""
    names = sorted((name for name in set().union(*edges) if only is None or name in only), key=str)
    columns = {name: np.fromiter((e.get(name, 1) for e in edges), object) for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(edges) + 1, name="edge"), dtype=object)
