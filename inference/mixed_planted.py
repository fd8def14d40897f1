"""Graphs with planted classes, and noisy labels for them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Case:
    """A family of graphs, from which `draw` takes one.

    Attributes
    ----------
    sizes
        The number of nodes of each class in a component.
    labels
        The number of labels of each class in a component, or one number for every class.
    signal
        The share of edges that are drawn within a class. The others join any two nodes.
    noise
        The share of labels that are replaced by another class.
    components
        The number of separate graphs. If `sizes` has one entry, they take turns among `classes`.
    dissimilar
        The mean number of dissimilar edges at a node, of which the share `signal` must cross.
    even_degrees
        Whether a small class has as many edges a node as a large one, or the same density.
    """

    sizes: tuple[int, ...]
    labels: int | tuple[int, ...]
    signal: float = 0.7
    noise: float = 0.0
    components: int = 1
    classes: int = 2
    degree: float = 10
    dissimilar: float = 0
    even_degrees: bool = True

    def draw(self, seed: int) -> tuple[sparse.csr_array, pd.Series, pd.Series]:
        """Return a signed matrix, every node's class, and the labels."""
        rng = np.random.default_rng(seed)
        sizes = np.array(self.sizes)
        block = np.arange(len(sizes)).repeat(sizes)
        matrix = sparse.block_diag([self._edges(rng, block) for _ in range(self.components)], "csr")
        truth = np.tile(block, self.components)
        if len(sizes) == 1:
            truth = (np.arange(self.components) % self.classes).repeat(sizes[0])
        rank = np.arange(len(block)) - (sizes.cumsum() - sizes)[block]
        known = np.tile(rank < np.broadcast_to(self.labels, len(sizes))[block], self.components)
        labels, num_classes = pd.Series(truth)[known], truth.max() + 1
        wrong = rng.choice(labels.index, round(self.noise * len(labels)), replace=False)
        labels[wrong] = (labels[wrong] + rng.integers(1, num_classes, len(wrong))) % num_classes
        return sparse.csr_array(matrix), pd.Series(truth), labels

    def _edges(self, rng: np.random.Generator, block: np.ndarray) -> sparse.csr_array:
        size, sizes = len(block), np.array(self.sizes)
        ends = rng.integers(size, size=(2, round(self.degree * size / 2)))
        inside = rng.random(ends.shape[1]) < self.signal
        mass = sizes if self.even_degrees else sizes**2
        home = rng.choice(len(sizes), inside.sum(), p=mass / mass.sum())
        ends[:, inside] = sizes.cumsum()[home] - 1 - rng.integers(sizes[home], size=(2, len(home)))
        rivals = rng.integers(size, size=(2, round(self.dissimilar * size / 2)))
        if self.dissimilar:
            must_cross = rng.random(rivals.shape[1]) < self.signal
            while (redraw := must_cross & (block[rivals[0]] == block[rivals[1]])).any():
                rivals[:, redraw] = rng.integers(size, size=(2, redraw.sum()))
        return symmetric(ends, size) - symmetric(rivals, size)


def symmetric(ends: np.ndarray, size: int) -> sparse.csr_array:
    """Return the unweighted graph of some pairs, shaped (2, pairs), without its self-loops."""
    ends = ends[:, ends[0] != ends[1]].astype(np.int32)
    matrix = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (size, size))
    return (matrix + matrix.T).sign()


def patterned(
    affinity: np.ndarray, sizes: list[int], degree: float, seed: int
) -> tuple[sparse.csr_array, pd.Series]:
    """Return a graph without signs, in which two classes link in proportion to their affinity."""
    rng, starts = np.random.default_rng(seed), np.cumsum([0, *sizes])
    mass = (affinity * np.outer(sizes, sizes)).ravel()
    pairs = rng.choice(len(mass), round(degree * starts[-1] / 2), p=mass / mass.sum())
    homes = np.array(np.divmod(pairs, len(sizes)))
    ends = rng.integers(starts[homes], starts[homes + 1])
    return symmetric(ends, starts[-1]), pd.Series(np.arange(len(sizes)).repeat(sizes))
