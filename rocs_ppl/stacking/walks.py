"""How near two nodes are for a random walk: exactly over a few steps, and roughly over many."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from rocs_ppl.stacking.products import capped_product, row_lengths, row_products

# A vector that has faded to this is rounding error.
_FADED = 1e-4


def lazy(step: sparse.csr_array, rest: float = 0.5) -> sparse.csr_array:
    """A step that stays put with probability ``rest``, which blurs odd and even lengths."""
    return (1 - rest) * step + rest * sparse.eye_array(step.shape[0], dtype=np.float32)


def walk(step: sparse.csr_array, length: int, most: int) -> sparse.csr_array:
    """Where a walk from each node ends, cut to the ``most`` likeliest entries in all."""
    ends = step
    for _ in range(length - 1):
        ends = capped_product(ends, step, most)
    return ends


class Diffusion:
    """Random signals spread over a graph. Nodes that are near come to carry the same ones."""

    def __init__(
        self, step: sparse.csr_array, signals: np.ndarray, mass: np.ndarray, times: Sequence[int]
    ) -> None:
        self.strengths, self._directions = [], []
        for time in range(1, times[-1] + 1):
            signals = step @ signals
            if time in times:
                # What all nodes carry alike says nothing of any pair.
                centred = signals - np.outer(mass > 0, mass @ signals / max(mass.sum(), 1))
                self.strengths.append(row_lengths(centred) + _FADED)
                self._directions.append(centred / self.strengths[-1][:, None])

    def nearness(self, first: np.ndarray, second: np.ndarray) -> Iterator[np.ndarray]:
        for each in self._directions:
            yield -np.log(np.maximum(1 - row_products(each, each, first, second), _FADED))
