"""The mixed graph: similar and dissimilar edges on one set of nodes."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.account import account_of
from rocs_ppl.data.edges import Edges
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.signed import signed_edges
from rocs_ppl.propagation.adjacency import Adjacency, as_adjacency, renumbered
from rocs_ppl.propagation.builders import nearest_neighbour_graph, split_by_scores
from rocs_ppl.propagation.layout import entries, pack


class MixedGraph:
    """An undirected graph whose edges say that two nodes are alike, or that they differ.

    Parameters
    ----------
    similar, dissimilar
        Graphs, matrices, edge lists or files, with weights of zero or more. Either may be None.
        Named nodes are matched by name, and a node may be in one graph only. Direction and
        self-loops are ignored, and a pair that is listed more than once gets the mean of its
        weights.
    nodes, source, target, weight, header, layout, bipartite
        How to read them, as for `read_network`.

    Attributes
    ----------
    nodes : pandas.Index
    similar, dissimilar : csr_array
        The two symmetric weight matrices, in the order of `nodes`.
    account : str
        What was read and what was set aside, which ``print(graph)`` shows.
    """

    account: str = ""

    def __init__(self, similar: Any = None, dissimilar: Any = None, **options: Any) -> None:
        given = {"similar": similar, "dissimilar": dissimilar}
        read = {k: signed_edges(data, **options) for k, data in given.items() if data is not None}
        graphs = {kind: _unsigned(data, kind) for kind, data in read.items()}
        if not graphs:
            raise ValueError("Give a similar graph, a dissimilar graph or both.")
        nodes = _all_nodes(list(graphs.values()))
        matrices = [
            matrix if kind == "similar" else -matrix
            for kind, graph in graphs.items()
            for matrix in renumbered(graph, nodes, "the other graph, a matrix without names")
        ]
        self._store(nodes, matrices)
        accounts = {kind: _account(data) for kind, data in read.items()}
        self.account = "\n".join(f"{k.title()}: {said}" for k, said in accounts.items() if said)

    @classmethod
    def from_signed(cls, signed: Any, **options: Any) -> MixedGraph:
        """Build from one graph, matrix, edge list or file with negative, dissimilar, edges.

        The sign is the weight's, or that of a column or attribute ``sign``. The keywords are
        those of `MixedGraph`.
        """
        edges = signed_edges(signed, **options)
        graph = cls.from_matrices(*as_adjacency(edges)[:2])
        graph.account = _account(edges)
        return graph

    @classmethod
    def from_features(
        cls, features: Any, k: int = 10, bandwidth: float | None = None
    ) -> MixedGraph:
        """Build a similar graph by k nearest neighbours, with Gaussian weights.

        Two nodes are joined if either is among the other's `k` nearest by Euclidean distance d.
        Ties are all kept, so the order of the rows does not matter.

        Parameters
        ----------
        features
            Numbers, one row for each node: an array, a DataFrame indexed by node, or a sparse
            matrix. Sparse rows are read as documents: they are scaled to unit length, and two
            with no column in common are never joined.
        bandwidth
            Sigma in the weight exp(-d^2 / 2 sigma^2); by default the mean length of an edge.
        """
        return cls.from_matrices(*nearest_neighbour_graph(features, k, bandwidth))

    @classmethod
    def from_scores(cls, scores: Any, *, similar_from: float, dissimilar_to: float) -> MixedGraph:
        """Build from match scores by two thresholds (the paper's section 4.2), with weights 1.

        Parameters
        ----------
        scores
            A matrix or a weighted graph. Only the pairs that a sparse matrix stores or a graph
            lists have a score; in a dense matrix NaN marks a pair without one.
        similar_from, dissimilar_to
            A pair is similar if its score is at least the first, and dissimilar if it is at most
            the second.
        """
        edges = split_by_scores(scores, similar_from, dissimilar_to)
        return cls.from_matrices(*as_adjacency(edges)[:2])

    @classmethod
    def from_matrices(cls, nodes: NodeIndex, matrices: list[sparse.csr_array]) -> MixedGraph:
        """Build, with no checks, from symmetric signed matrices that have empty diagonals."""
        graph = cls.__new__(cls)
        graph._store(nodes, matrices)
        return graph

    def _store(self, nodes: NodeIndex, matrices: list[sparse.csr_array]) -> None:
        if len(nodes) == 0:
            raise ValueError("The graph has no nodes.")
        self.node_index = nodes
        self.layout = pack(matrices)

    @property
    def nodes(self) -> pd.Index:
        return self.node_index.index

    @property
    def similar(self) -> sparse.csr_array:
        return self._matrix(1)

    @property
    def dissimilar(self) -> sparse.csr_array:
        return self._matrix(-1)

    @cached_property
    def num_similar(self) -> int:
        """The number of similar edges."""
        return int(np.count_nonzero(self.layout.weights > 0)) // 2

    @cached_property
    def num_dissimilar(self) -> int:
        """The number of dissimilar edges."""
        return int(np.count_nonzero(self.layout.weights < 0)) // 2

    def _matrix(self, sign: int) -> sparse.csr_array:
        edges = entries(self.layout)
        sources, targets, weights = edges.select(sign * edges.weights > 0)
        return sparse.csr_array((abs(weights), (sources, targets)), shape=(len(self.nodes),) * 2)

    def __repr__(self) -> str:
        return (
            f"MixedGraph({len(self.nodes):,} nodes, {self.num_similar:,} similar and "
            f"{self.num_dissimilar:,} dissimilar edges)"
        )

    def __str__(self) -> str:
        return f"{self!r}\n{self.account}".rstrip()

    @staticmethod
    def from_network(network: Any, labels: Any, **options: Any) -> Any:
        """Find the dissimilar edges of a graph without signs, from some of its labels.

        The result's `compatibility` says which classes attract and which repel. If every class
        prefers itself, every edge stays similar. The keywords are those of `MixedGraph`.
        """
        from rocs_ppl.propagation.inferred import infer_graph  # which builds on this class

        return infer_graph(MixedGraph(network, **options), labels)


def as_mixed_graph(data: Any) -> MixedGraph:
    """Return a mixed graph as it is, and read anything else as a signed graph."""
    return data if isinstance(data, MixedGraph) else MixedGraph.from_signed(data)


def _account(data: Any) -> str:
    return account_of(data, "undirected", signed=True) if isinstance(data, Edges) else ""


def _unsigned(data: Any, kind: str) -> Adjacency:
    if isinstance(data, MixedGraph):
        if data.num_dissimilar:
            raise ValueError(f"The {kind} graph is a MixedGraph with dissimilar edges of its own.")
        return Adjacency(data.node_index, [data.similar], named=True)
    if kind == "dissimilar" and isinstance(data, Edges) and (data.weights <= 0).all():
        data = replace(data, weights=-data.weights)  # cut from a signed graph, with its signs
    graph = as_adjacency(data)
    for matrix in graph.matrices:
        if matrix.data.min(initial=0) < 0:
            ends = np.divmod(int(matrix.argmin()), matrix.shape[0])
            pair = tuple(graph.nodes.index[list(ends)].tolist())
            raise ValueError(
                f"The {kind} graph has a negative weight at {pair!r}. "
                "For signed weights use MixedGraph.from_signed."
            )
    return graph


def _all_nodes(graphs: list[Adjacency]) -> NodeIndex:
    first, last = graphs[0].nodes, graphs[-1].nodes
    unnamed = [graph.nodes for graph in graphs if not graph.named]
    if len(unnamed) == 2 and len(first) != len(last):
        raise ValueError(
            f"The similar matrix has {len(first)} nodes, but the dissimilar one has {len(last)}."
        )
    if unnamed:
        return unnamed[0]
    is_new = first.index.get_indexer(last.index) < 0
    return NodeIndex([*first, *last.index[is_new].tolist()]) if is_new.any() else first
