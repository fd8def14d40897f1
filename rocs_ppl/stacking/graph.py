"""A network as the matrices from which evidence is computed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rocs_ppl.data.links import contains
from rocs_ppl.data.network import Network
from rocs_ppl.stacking.products import row_shares, scaled, transposed

Pairs = tuple[np.ndarray, np.ndarray]
"""The positions of rows, and of columns."""

NEW_BELOW = 0.5
_ENTRIES_PER_NODE, _ENTRIES_PER_LINK = 150, 40
_LEAST_ENTRIES, _MOST_ENTRIES = 300_000, 12_000_000


@dataclass(frozen=True, eq=False)
class Graph:
    """The links that evidence may use. A bipartite network's columns follow its rows in `whole`."""

    network: Network
    known: tuple[np.ndarray, np.ndarray]
    """For each row and each column, its known pairs as a share of a well-known node's."""

    @classmethod
    def of(cls, network: Network) -> Graph:
        counts = [np.bincount(network.unknown[:, e], minlength=network.shape[e]) for e in (0, 1)]
        if network.kind == "undirected":
            counts = [counts[0] + counts[1]] * 2
        partners = np.subtract(network.shape[::-1], network.kind != "bipartite")
        known = [total - count for total, count in zip(partners, counts, strict=True)]
        rows, columns = (np.minimum(x / max(np.quantile(x, 0.9), 1), 1) for x in known)
        return cls(network, (rows, columns))

    def without(self, hidden: np.ndarray) -> Graph:
        """This graph with the links marked in ``hidden`` absent."""
        return replace(self, network=without_links(self.network, hidden))

    @cached_property
    def links(self) -> sparse.csr_array:
        return scaled(self.network.sparse_adjacency())

    @cached_property
    def links_back(self) -> sparse.csr_array:
        return transposed(self.links)

    @cached_property
    def whole(self) -> sparse.csr_array:
        """The links between all nodes, whatever their direction."""
        if self.offset:
            return sparse.block_array([[None, self.links], [self.links_back, None]], format="csr")
        return self.links.maximum(self.links_back)

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.whole.sum(axis=1)

    @cached_property
    def step(self) -> sparse.csr_array:
        """One step of a random walk."""
        return row_shares(self.whole)

    @property
    def offset(self) -> int:
        """Where the columns start in `whole`."""
        return self.network.shape[0] if self.network.kind == "bipartite" else 0

    @property
    def budget(self) -> int:
        """The entries that a matrix derived from the links may have."""
        wanted = _ENTRIES_PER_NODE * len(self.degrees), _ENTRIES_PER_LINK * self.network.num_edges
        return int(np.clip(max(wanted), _LEAST_ENTRIES, _MOST_ENTRIES))

    @property
    def num_pairs(self) -> int:
        rows, columns = self.network.shape
        return rows * (columns - (not self.offset)) // (1 + (self.network.kind == "undirected"))

    @property
    def num_absent(self) -> int:
        return self.num_pairs - self.network.num_edges - len(self.network.unknown)

    def is_new(self, end: int) -> np.ndarray:
        """For each row (0) or column (-1), whether most of its pairs are unknown."""
        return self.known[end] < NEW_BELOW

    def has_new_end(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.is_new(0)[rows] | self.is_new(-1)[columns]

    def oriented(self, rows: np.ndarray, columns: np.ndarray) -> Pairs:
        """Undirected pairs with the less connected end first, so that their order is no matter."""
        if self.network.kind != "undirected":
            return rows, columns
        turn = self._standing[rows] > self._standing[columns]
        return np.where(turn, columns, rows), np.where(turn, rows, columns)

    def is_linked(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return contains(self._link_keys, self.keys(rows, columns))

    def is_unknown(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return contains(self._unknown_keys, self.keys(rows, columns))

    def is_loop(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return rows == columns + self.offset

    def is_absent(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Whether each pair is known, and no link."""
        tests = self.is_linked, self.is_unknown, self.is_loop
        return ~np.any([test(rows, columns) for test in tests], axis=0)

    def keys(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """One number for each pair, in the order of the network's own lists."""
        if self.network.kind == "undirected":
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        return rows.astype(np.int64) * self.network.shape[1] + columns

    @cached_property
    def _link_keys(self) -> np.ndarray:
        return self.keys(*self.network.links.T)

    @cached_property
    def _unknown_keys(self) -> np.ndarray:
        return self.keys(*self.network.unknown.T)

    @cached_property
    def _standing(self) -> np.ndarray:
        return np.argsort(np.lexsort((self.whole @ self.degrees, self.degrees, ~self.is_new(0))))


def without_links(network: Network, hidden: np.ndarray) -> Network:
    """Return the network with the links marked in ``hidden`` absent."""
    values = None if network.values is None else network.values[~hidden]
    return network.with_links(network.links[~hidden], values)
