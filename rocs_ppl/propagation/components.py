"""The connected components that hold a label."""

import numpy as np
from scipy import sparse

from rocs_ppl.propagation.layout import Entries, Layout, entries_from, mixed


def labelled_components(
    layout: Layout, gamma: float, num_nodes: int, labelled: np.ndarray
) -> np.ndarray:
    """Number each node's component from 1, or give 0 if none of the `labelled` nodes is in it.

    A few edges a node join up most of a giant component, whose other edges are then never read.
    """
    found = np.arange(num_nodes, dtype=np.int32)
    if layout.is_large:
        found = _trees(found, mixed(_some_edges(layout, 1, 0), gamma))
        found = _joined(found, _some_edges(layout, 16, 1), gamma)
    outside = found != np.bincount(found).argmax()
    found = _joined(found, entries_from(layout, outside), gamma)
    numbers = np.zeros(found.max() + 1, dtype=np.int32)
    wanted = np.unique(found[labelled])
    numbers[wanted] = np.arange(1, len(wanted) + 1)
    return numbers.take(found)


def _some_edges(layout: Layout, stride: int, slot: int) -> Entries:
    owners, neighbours, weights = (part[::stride] for part in layout)
    return Entries(*map(np.ascontiguousarray, (owners, neighbours[:, slot], weights[:, slot])))


def _trees(nodes: np.ndarray, edges: Entries) -> np.ndarray:
    """Follow edges to lower positions as far as they go, and number the nodes where they end."""
    parents = nodes.copy()
    np.minimum.at(parents, edges.sources, edges.targets)
    while not np.array_equal(parents, further := parents.take(parents)):
        parents = further
    return (np.cumsum(parents == nodes, dtype=np.int32) - 1).take(parents)


def _joined(parts: np.ndarray, edges: Entries, gamma: float) -> np.ndarray:
    """Merge the parts that some edges join, and return each node's new part."""
    from scipy.sparse.csgraph import connected_components

    sources, targets, weights = mixed(edges, gamma)
    ends, size = (parts.take(sources), parts.take(targets)), parts.max() + 1
    graph = sparse.csr_array((abs(weights), ends), shape=(size, size))
    return connected_components(graph, directed=False)[1].take(parts)


class Components:
    """Moves tables, one row a class, between nodes and the components that they are in.

    Neighbouring positions mostly share a component, so the work is done on such runs.
    """

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = numbers
        self._starts = np.flatnonzero(np.diff(numbers, prepend=np.int32(-1)))
        self._lengths = np.diff(self._starts, append=len(numbers))
        self._of_run = numbers[self._starts]
        self.sizes = self._collect(self._lengths)

    def sums(self, table: np.ndarray) -> np.ndarray:
        """Sum over each component's nodes. Number 0, which no label reaches, gets 0."""
        return np.array([self._collect(np.add.reduceat(row, self._starts)) for row in table])

    def means(self, table: np.ndarray) -> np.ndarray:
        """Average over each component's nodes."""
        return self.sums(table) / self.sizes.clip(min=1)

    def spread(self, table: np.ndarray) -> np.ndarray:
        """Give each node its component's column, in single precision."""
        return table.astype(np.float32).take(self._of_run, axis=-1).repeat(self._lengths, axis=-1)

    def _collect(self, by_run: np.ndarray) -> np.ndarray:
        return np.bincount(self._of_run, by_run * (self._of_run > 0))
