"""The columns of many membership draws, pooled, and what does not depend on their order."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_LASTING_JACCARD = 1 / 3


class Columns(NamedTuple):
    """Every column that has a member, from all draws of all chains."""

    members: sparse.csr_array
    """Column by node, 1 for a member."""
    draws: np.ndarray
    """The draw of each column, counted through the chains in turn."""
    slots: np.ndarray
    """The place of each column in its draw."""
    shape: tuple[int, int]
    """The numbers of chains and of draws in each."""

    @classmethod
    def of(cls, memberships: Iterable[Iterable[Any]]) -> Columns:
        """Pool node-by-slot matrices of 0 and 1, dense or sparse, given by chain and draw.

        An array with the axes chain, draw, node and slot will do. Draws may differ in their
        number of slots. Rows of irrelevant nodes should be zero.
        """
        nodes, sizes, slots, lengths, num_nodes = [], [], [], [], 0
        for chain in memberships:
            lengths.append(0)
            for draw in chain:
                num_nodes, (node, slot) = draw.shape[0], draw.nonzero()
                counts = np.bincount(slot)
                nodes.append(node[np.argsort(slot, kind="stable")].astype(np.int32))
                slots.append(np.flatnonzero(counts))
                sizes.append(counts[slots[-1]])
                lengths[-1] += 1
        if len(set(lengths)) != 1 or not lengths[0]:
            raise ValueError(f"Every chain needs the same number of draws, not {lengths}.")
        indices, bounds = np.concatenate(nodes), np.cumsum(np.concatenate([[0], *sizes]))
        members = sparse.csr_array(
            (np.ones(len(indices), np.float32), indices, bounds.astype(np.int32)),
            shape=(len(bounds) - 1, num_nodes),
        )
        draws = np.repeat(np.arange(len(slots)), [len(used) for used in slots])
        return cls(members, draws, np.concatenate(slots), (len(lengths), lengths[0]))

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.members.indptr)

    @property
    def num_draws(self) -> int:
        return self.shape[0] * self.shape[1]

    def num_clusters(self) -> np.ndarray:
        """By chain and draw, how many columns have a member."""
        return np.bincount(self.draws, minlength=self.num_draws).reshape(self.shape)

    def relevance(self) -> np.ndarray:
        """By chain and node, the probability of sharing a lasting cluster with another node."""
        shared = np.flatnonzero((self.sizes > 1) & self._lasting())
        takes_part = self.grouping(self.draws[shared], shared, self.num_draws) @ self.members > 0
        chains = np.repeat(np.eye(self.shape[0], dtype=np.float32), self.shape[1], axis=1)
        return (chains @ takes_part).astype(float) / self.shape[1]

    def _lasting(self) -> np.ndarray:
        """By column, whether the draw half a chain away has one like it.

        Passing columns are drawn from the prior, and gather any node that has no cluster.
        """
        length, num_nodes = self.shape[1], self.members.shape[1]
        later = self.draws - self.draws % length + (self.draws + length // 2) % length

        def in_blocks(draws: np.ndarray) -> sparse.csr_array:
            nodes = self.members.indices + np.repeat(draws, self.sizes) * num_nodes
            shape = len(draws), self.num_draws * num_nodes
            return sparse.csr_array((self.members.data, nodes, self.members.indptr), shape=shape)

        common = (in_blocks(later) @ in_blocks(self.draws).T).tocoo()
        union = self.sizes[common.row] + self.sizes[common.col] - common.data
        alike = common.row[common.data >= _LASTING_JACCARD * union]
        return np.bincount(alike, minlength=len(self.draws)) > 0

    def grouping(self, groups: np.ndarray, columns: np.ndarray, count: int) -> sparse.csr_array:
        """The matrix, ``count`` groups by all columns, that puts these columns in these groups."""
        ones, shape = np.ones(len(columns), np.float32), (count, len(self.draws))
        places = groups.astype(np.int32), columns.astype(np.int32)
        return sparse.csr_array((ones, places), shape=shape)

    def take(self, columns: np.ndarray) -> Columns:
        return Columns(self.members[columns], self.draws[columns], self.slots[columns], self.shape)

    def of_nodes(self, kept: np.ndarray) -> Columns:
        """Without the memberships of the nodes that ``kept`` does not mark."""
        if kept.all():
            return self
        members = sparse.csr_array(self.members @ sparse.diags_array(kept.astype(np.float32)))
        members.eliminate_zeros()
        return self._replace(members=members).take(np.flatnonzero(np.diff(members.indptr)))

    def of_chains(self, chains: np.ndarray) -> Columns:
        """``chains`` must be in order."""
        return self._of_draws(chains, np.arange(self.shape[1]))

    def thinned(self, most: int) -> Columns:
        """About ``most`` draws, evenly spaced and as many from each chain."""
        length = min(self.shape[1], max(1, most // self.shape[0]))
        within = np.linspace(self.shape[1] - 1, 0, length).round().astype(int)[::-1]
        return self._of_draws(np.arange(self.shape[0]), within)

    def _of_draws(self, chains: np.ndarray, within: np.ndarray) -> Columns:
        chosen = (self.shape[1] * chains[:, None] + within).ravel()
        if len(chosen) == self.num_draws:
            return self
        kept = self.take(np.flatnonzero(np.isin(self.draws, chosen)))
        shape = len(chains), len(within)
        return kept._replace(draws=np.searchsorted(chosen, kept.draws), shape=shape)
