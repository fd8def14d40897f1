"""A network of links, counts or signs, with unknown pairs and side information."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from rocs_ppl.data.account import account_of
from rocs_ppl.data.choices import Choices
from rocs_ppl.data.covariates import Covariates, refuse_echoes
from rocs_ppl.data.edge_lists import list_edges
from rocs_ppl.data.edges import Edges, as_edges, both_sides
from rocs_ppl.data.features import feature_similarity
from rocs_ppl.data.kinds import Kind, Outcome
from rocs_ppl.data.limits import MAX_DENSE_CELLS, MAX_NODES, check_size
from rocs_ppl.data.links import contains, interpret, linked_pairs, pair_keys
from rocs_ppl.data.nodes import NodeIndex, as_pandas, pair_ends
from rocs_ppl.data.similarity import Similarity, as_similarity
from rocs_ppl.data.terms import term_matrices
from rocs_ppl.data.values import values_on
from rocs_ppl.markup import counted


class Network:
    """An undirected, directed or bipartite network whose pairs are linked, unlinked or unknown.

    Parameters
    ----------
    data
        A NetworkX or igraph graph, in which an edge of positive weight is a link; or a matrix of
        0, 1 and NaN (unknown) as an array, a SciPy sparse matrix or a labelled DataFrame. An
        array's nodes are 0..n-1. Self-loops are dropped.
    bipartite
        Whether rows and columns are different nodes. A graph then needs the node attribute
        ``bipartite`` (in igraph, ``type``): 0 for rows, 1 for columns.
    directed
        By default this follows the graph's type or the matrix's symmetry. ``False`` links two
        nodes if either links to the other.
    missing
        Pairs of nodes whose state is unknown, whatever `data` says of them.
    similarity
        How alike nodes are: an array or sparse matrix in node order, or a labelled DataFrame in
        any order. For a bipartite network a pair ``(rows, columns)``; either may be None.
    features
        A table with a row for each node, which becomes a similarity. A pair if bipartite.
    covariates
        What is known about each pair: a dict from names to row-by-column matrices, each an array
        in node order or a labelled DataFrame. The model gives each a coefficient.
    outcome : {"binary", "count", "sign"}
        Whether a weight only tells a link from none; is a count, so that repeated edges add up;
        or makes the link positive or negative.

    Attributes
    ----------
    kind : {"undirected", "directed", "bipartite"}
    rows, columns : NodeIndex
        The same object unless the network is bipartite.
    links, unknown : ndarray of int32, shape (n, 2)
        Positions of pairs: sorted, distinct, with i < j if undirected. No pair is in both.
    values : ndarray of int32, or None
        The count on each link, or its sign as 1 or -1.
    similarities : tuple
        For each side None, a symmetric array or a symmetric ``csr_array``, in node order, with
        values from 0 to 1 and diagonal 1.
    covariates : Covariates or None
        Their ``names``, their standardised ``values``, and the ``means`` and ``scales`` removed.
    account : str
        What was read and what was set aside, which ``print(network)`` shows. It is empty for a
        network that was generated, loaded with a fit, or made by hiding pairs.
    has_unused_weights : bool
        Whether that input had weights which only told a link from none.
    """

    kind: Kind
    rows: NodeIndex
    columns: NodeIndex
    links: np.ndarray
    unknown: np.ndarray
    similarities: tuple[Similarity | None, ...]
    outcome: Outcome
    values: np.ndarray | None = None
    covariates: Covariates | None = None
    account: str = ""
    has_unused_weights: bool = False

    def __init__(
        self,
        data: Any,
        bipartite: bool = False,
        directed: bool | None = None,
        missing: Any = None,
        similarity: Any = None,
        features: Any = None,
        covariates: Mapping[str, Any] | None = None,
        outcome: Outcome = "binary",
    ) -> None:
        edges = as_edges(data, bipartite)
        missing = [] if missing is None else missing
        hidden = np.column_stack(_positions(edges.rows, edges.columns, missing))
        kind, linked, unknown = interpret(edges, directed, hidden, outcome)
        self._set_pairs(kind, edges.rows, edges.columns, linked_pairs(linked, kind), unknown)
        self.outcome, self.values = outcome, values_on(self.links, linked, kind, outcome)
        self.account = account_of(edges, kind, hidden, outcome=outcome)
        self.has_unused_weights = outcome == "binary" and bool((linked.weights != 1).any())
        sides = [(edges.rows, similarity, features)]
        if kind == "bipartite":
            halves = both_sides(similarity, "similarity"), both_sides(features, "features")
            sides = list(zip((edges.rows, edges.columns), *halves, strict=True))
        self.similarities = tuple(_side_information(*side) for side in sides)
        if covariates is not None:
            self._set_covariates(covariates)

    @classmethod
    def from_edges(
        cls,
        edges: Any,
        nodes: Any = None,
        bipartite: bool | None = None,
        directed: bool | None = None,
        missing: Any = None,
        similarity: Any = None,
        features: Any = None,
        *,
        source: Any = None,
        target: Any = None,
        weight: Any = None,
        outcome: Outcome = "binary",
    ) -> Network:
        """Build a network from an edge list, undirected unless it or ``directed`` says otherwise.

        Parameters
        ----------
        edges
            A pandas, Polars or Arrow table, an array, or pairs or triples. A weight of 0 is a
            known non-link.
        nodes
            Every node in order, isolated ones too; a pair of lists if bipartite. By default the
            nodes of the edges, sorted.
        source, target, weight
            A DataFrame's columns, where their names or places do not tell. ``weight=False``
            makes every row a link.
        bipartite, directed, missing, similarity, features, outcome
            As for `Network`. Sources are the rows of a bipartite network.
        """
        bipartite = False if bipartite is None and directed else bipartite
        choices = Choices(bipartite, source, target, weight, signed=outcome != "binary")
        listed = list_edges(edges, choices).with_nodes(nodes)
        return cls(listed, bool(bipartite), directed, missing, similarity, features, None, outcome)

    @classmethod
    def from_positions(
        cls,
        kind: Kind,
        rows: NodeIndex,
        columns: NodeIndex,
        links: Any,
        unknown: Any = (),
        similarities: Sequence[Similarity | None] | None = None,
        covariates: Covariates | None = None,
        values: np.ndarray | None = None,
        outcome: Outcome = "count",
    ) -> Network:
        """Build a network from its attributes.

        `links` and `unknown` may be in any order and have repeats; `similarities` are taken as
        they are. `columns` is used only if the network is bipartite. If `links` have `values`, the
        `outcome` says what those are.
        """
        network = cls.__new__(cls)
        network._set_pairs(kind, rows, columns if kind == "bipartite" else rows, links, unknown)
        network.similarities = tuple(similarities or [None] * (2 if kind == "bipartite" else 1))
        network.covariates, network.outcome = covariates, "binary" if values is None else outcome
        if values is not None:
            sources, targets = np.reshape(links, (-1, 2)).astype(np.int64).T
            origin: Any = "undirected graph" if kind == "undirected" else "directed graph"
            edges = Edges(rows, network.columns, sources, targets, values.astype(float), origin)
            network.values = values_on(network.links, edges, kind, outcome)
        return network

    def _set_pairs(
        self, kind: Kind, rows: NodeIndex, columns: NodeIndex, links: Any, unknown: Any
    ) -> None:
        self.kind, self.rows, self.columns = kind, rows, columns
        if min(self.shape) < (1 if kind == "bipartite" else 2):
            raise ValueError("A network needs at least two nodes, one on each side if bipartite.")
        check_size(max(self.shape), MAX_NODES, "nodes")
        link_keys = pair_keys(kind, self.shape, *np.reshape(links, (-1, 2)).T)
        unknown_keys = pair_keys(kind, self.shape, *np.reshape(unknown, (-1, 2)).T)
        self.links, self.unknown = (
            np.column_stack(np.divmod(keys, len(columns))).astype(np.int32)
            for keys in (link_keys[~contains(unknown_keys, link_keys)], unknown_keys)
        )

    def _set_covariates(self, given: Mapping[str, Any]) -> None:
        self.covariates = Covariates.of(given, self.kind, self.rows, self.columns)
        refuse_echoes(self.covariates, self.adjacency(), self.kind)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of row and column nodes."""
        return len(self.rows), len(self.columns)

    @property
    def nodes(self) -> Any:
        """The list of nodes; a pair of lists if the network is bipartite."""
        if self.kind == "bipartite":
            return list(self.rows), list(self.columns)
        return list(self.rows)

    @property
    def num_edges(self) -> int:
        """The number of known links; an undirected link counts once."""
        return len(self.links)

    @property
    def covariate_values(self) -> np.ndarray | None:
        """The standardised covariates, by covariate, row and column."""
        return None if self.covariates is None else self.covariates.values

    def pair_positions(self, pairs: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and column positions of pairs of nodes.

        `pairs` is a list of tuples, an (n, 2) array, or a DataFrame with two columns or with
        ``source`` and ``target``.
        """
        return _positions(self.rows, self.columns, pairs)

    def values_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the values, or else 0 and 1, of pairs given by position. An unknown pair has 0."""
        if not len(rows):
            return np.zeros(0, int)
        return self.sparse_adjacency(valued=True)[rows, columns].astype(int)

    def with_covariates(self, covariates: Mapping[str, Any]) -> Network:
        """Return this network with these pair covariates, in place of any that it has."""
        network = copy.copy(self)
        network._set_covariates(covariates)
        return network

    def with_terms(self, attributes: Any, *terms: str) -> Network:
        """Return this network with further pair covariates, made from the nodes' attributes.

        Parameters
        ----------
        attributes
            A table indexed by node, or with a column ``node``; a pair of them if bipartite.
        terms
            Each is ``"FORM:COLUMN"``. ``same`` is 1 if the two nodes have the same value; ``gap``
            is the absolute difference; ``sender`` and ``receiver`` are one node's value, and
            ``either`` the sum of both. Under the last three, text gives a covariate for each
            category but the commonest.
        """
        is_paired = self.kind == "bipartite"
        tables = both_sides(attributes, "attributes") if is_paired else (attributes, attributes)
        found = term_matrices(terms, tables, self.kind, (self.rows, self.columns))
        return self.with_covariates((self.covariates.given() if self.covariates else {}) | found)

    def hide(self, pairs: Any) -> Network:
        """Return a network in which these pairs are unknown and their values are gone."""
        return self.hide_positions(*self.pair_positions(pairs))

    def hide_positions(self, rows: np.ndarray, columns: np.ndarray) -> Network:
        """As `hide`, for pairs given by position."""
        unknown = np.concatenate([self.unknown, np.column_stack([rows, columns])])
        return self.with_links(self.links, self.values, unknown)

    def with_links(self, links: Any, values: Any = None, unknown: Any = None) -> Network:
        """Return this network with other links, given as for `from_positions`."""
        pairs = links, self.unknown if unknown is None else unknown
        given: Any = self.similarities, self.covariates, values, self.outcome
        return self.from_positions(self.kind, self.rows, self.columns, *pairs, *given)

    def adjacency(self) -> np.ndarray:
        """Return the dense matrix, with NaN for unknown pairs and for a node with itself."""
        check_size(self.shape[0] * self.shape[1], MAX_DENSE_CELLS, "cells in a dense matrix")
        matrix = np.zeros(self.shape)
        matrix[self._entries(self.links)] = 1.0
        matrix[self._entries(self.unknown)] = np.nan
        if self.kind != "bipartite":
            np.fill_diagonal(matrix, np.nan)
        return matrix

    def sparse_adjacency(self, valued: bool = False) -> sparse.csr_array:
        """Return the links as ones, or if `valued` as their values; symmetric if undirected."""
        entries = self._entries(self.links)
        values = self.values if valued and self.values is not None else np.ones(self.num_edges)
        data = np.tile(values.astype(float), 1 + (self.kind == "undirected"))
        return sparse.csr_array((data, entries), shape=self.shape)

    def _entries(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.kind == "undirected":
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        return pairs[:, 0], pairs[:, 1]

    def __repr__(self) -> str:
        bipartite = self.kind == "bipartite"
        size = "{:,} by {:,}".format(*self.shape) if bipartite else f"{len(self.rows):,}"
        parts = [self.kind, f"{size} nodes", counted(self.num_edges, "link")]
        if (values := self.values) is not None:
            counts, signs = f"counts up to {values.max(initial=0):,}", np.sum(values < 0)
            parts.append(counts if self.outcome == "count" else f"{signs:,} of them negative")
        if len(self.unknown):
            parts.append(counted(len(self.unknown), "unknown pair"))
        labels = ("row similarity", "column similarity") if bipartite else ("similarity",)
        sides = zip(labels, self.similarities, strict=True)
        parts += [label for label, similarity in sides if similarity is not None]
        if self.covariates is not None:
            parts.append(counted(len(self.covariates.names), "covariate"))
        return f"Network({', '.join(parts)})"

    def __str__(self) -> str:
        return f"{self!r}\n{self.account}".rstrip()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def as_network(data: Any) -> Network:
    """Return a network as it is, or build one from a bare graph or matrix."""
    return data if isinstance(data, Network) else Network(data)


def _positions(rows: NodeIndex, columns: NodeIndex, pairs: Any) -> tuple[np.ndarray, np.ndarray]:
    sources, targets = pair_ends(pairs)
    if rows is columns:
        return rows.positions(sources), rows.positions(targets)
    return (
        rows.positions(sources, "the network's rows, which come first in a pair"),
        columns.positions(targets, "the network's columns, which come second in a pair"),
    )


def _side_information(nodes: NodeIndex, similarity: Any, features: Any) -> Similarity | None:
    similarity, features = as_pandas(similarity), as_pandas(features)
    if features is None:
        return None if similarity is None else as_similarity(similarity, nodes)
    if similarity is not None:
        raise ValueError("Give a similarity or features for the same nodes, not both.")
    return feature_similarity(features, nodes)
