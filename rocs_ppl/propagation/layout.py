"""A signed graph as fixed-width chunks of rows: the form that the sparse kernel reads."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_LARGE_ENTRIES = 1_000_000
_SMALLEST_BUCKET = 1024
_ALIGNMENT = 64


class Layout(NamedTuple):
    """Each node's edges, cut into chunks. Every edge is listed from both of its ends.

    Attributes
    ----------
    owners : (chunks,) int32
        The node whose edges a chunk holds.
    neighbours : (chunks, width) int32
    weights : (chunks, width) float
        Positive for a similar edge, negative for a dissimilar one, zero in padding.
    """

    owners: Any
    neighbours: Any
    weights: Any

    @property
    def is_large(self) -> bool:
        """Whether a sweep costs enough to give up digits that no result depends on."""
        return self.weights.size > _LARGE_ENTRIES

    def num_ends(self, sign: int) -> int:
        """Return twice the number of similar (sign 1) or dissimilar (-1) edges."""
        return int(np.count_nonzero(self.weights > 0 if sign > 0 else self.weights < 0))


class Entries(NamedTuple):
    """Directed pairs of node positions with signed weights."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def select(self, mask: np.ndarray) -> Entries:
        """Keep the pairs in a boolean mask."""
        if mask.all():
            return self
        kept = np.flatnonzero(mask)  # several times faster than masking, for a ragged mask
        return Entries(*(part.take(kept) for part in self))


def bucket(size: int) -> int:
    """Round a size up, so that graphs of about one size share compiled code."""
    step = 2 ** max(size.bit_length() - (2 if size < 2**13 else 4 if size < 2**18 else 6), 0)
    return max(-(-size // step) * step, _SMALLEST_BUCKET)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Return zeros at an address that lets JAX use them without a copy."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _ALIGNMENT, dtype=np.uint8)
    offset = -memory.ctypes.data % _ALIGNMENT
    return memory[offset : offset + size].view(dtype).reshape(shape)


def pack(matrices: Sequence[sparse.csr_array]) -> Layout:
    """Lay out the entries of signed matrices of one size, one matrix after another."""
    num_entries, num_nodes = sum(matrix.nnz for matrix in matrices), matrices[0].shape[0]
    width = 8 if num_entries > 12 * num_nodes * len(matrices) else 4
    chunks = [_cut_rows(np.diff(matrix.indptr), width) for matrix in matrices]
    owners, lengths = map(np.concatenate, zip(*chunks, strict=True))
    filled = np.tri(width + 1, width, -1, dtype=bool).take(lengths, axis=0)
    ends = np.cumsum([0, *(len(part) for part, _ in chunks)])

    def spread(values: list[np.ndarray], dtype: Any) -> np.ndarray:
        slots = aligned_zeros((bucket(len(owners)), width), dtype)
        with np.errstate(over="raise", under="raise"):
            for part, start, end in zip(values, ends, ends[1:], strict=False):
                slots[start:end][filled[start:end]] = part
        return slots

    with ThreadPoolExecutor(1) as pool:
        neighbours = pool.submit(spread, [matrix.indices for matrix in matrices], np.int32)
        values = [matrix.data for matrix in matrices]
        try:
            weights = spread(values, np.float32 if num_entries > _LARGE_ENTRIES else float)
        except FloatingPointError:  # weights beyond the range of float32
            weights = spread(values, float)
    padded_owners = aligned_zeros((len(weights),), np.int32)
    padded_owners[: len(owners)] = owners
    return Layout(padded_owners, neighbours.result(), weights)


def _cut_rows(degrees: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    counts = (degrees + (width - 1)) // width
    owners = np.arange(len(degrees), dtype=np.int32).repeat(counts)
    lengths = np.full(len(owners), width, dtype=np.int8)
    ragged = np.flatnonzero(degrees % width)
    lengths[counts.cumsum()[ragged] - 1] = degrees[ragged] % width
    return owners, lengths


def owned_by(layout: Layout, nodes: np.ndarray) -> Layout:
    """Keep the chunks of the nodes in a boolean mask."""
    chunks = np.flatnonzero(nodes.take(layout.owners))
    padding = 0, bucket(len(chunks)) - len(chunks)
    return Layout(*(np.pad(x[chunks], [padding, (0, 0)][: x.ndim]) for x in layout))


def entries(layout: Layout) -> Entries:
    """Return the edges, without the padding."""
    owners, neighbours, weights = layout
    slots = Entries(owners.repeat(weights.shape[1]), neighbours.ravel(), weights.ravel())
    sources, targets, weights = slots.select(slots.weights != 0)
    return Entries(sources, targets, weights.astype(float, copy=False))


def entries_from(layout: Layout, nodes: np.ndarray) -> Entries:
    """Return the edges that leave the nodes in a boolean mask."""
    return entries(owned_by(layout, nodes))


def mixed(edges: Entries, gamma: float) -> Entries:
    """Scale similar edges by gamma and dissimilar ones by 1 - gamma; drop any that vanish."""
    weights = edges.weights * np.where(edges.weights > 0, gamma, 1 - gamma)
    return edges._replace(weights=weights).select(weights != 0)


def degrees(layout: Layout, num_nodes: int, sign: int) -> np.ndarray:
    """Return each node's total weight in the similar (sign 1) or dissimilar (-1) graph."""
    kept = layout.weights
    if layout.num_ends(-sign):
        kept = (np.maximum if sign > 0 else np.minimum)(kept, 0)
    return abs(np.bincount(layout.owners, np.einsum("cw->c", kept), num_nodes))


def normalized(layout: Layout, num_nodes: int, normalize: str | None) -> Layout:
    """Divide each graph's weights by its own degrees: D^-1 W, or D^-1/2 W D^-1/2."""
    if normalize is None:
        return layout
    both = np.concatenate([degrees(layout, num_nodes, sign) for sign in (1, -1)])
    scale = np.where(both > 0, both, 1) ** (-1 if normalize == "row" else -0.5)
    offset = (layout.weights < 0) * np.int32(num_nodes)
    factor = scale.take(layout.owners[:, None] + offset)
    if normalize == "symmetric":
        factor *= scale.take(layout.neighbours + offset)
    weights = aligned_zeros(factor.shape, layout.weights.dtype)
    return layout._replace(weights=np.multiply(layout.weights, factor, out=weights))


def unsigned_matrix(layout: Layout, gamma: float, num_nodes: int) -> sparse.csr_array:
    """Return the sizes of the mixed weights, in single precision and in units of their mean."""
    sources, targets, weights = mixed(entries(layout), gamma)
    sizes = abs(weights) * (len(weights) / (abs(weights).sum() or 1))
    return sparse.csr_array((sizes.astype(np.float32), (sources, targets)), (num_nodes,) * 2)
