"""How strongly the nodes that resemble one end of a pair link to its other end."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rocs_ppl.stacking.products import inverse, row_maxima, shared_entries

SHARPNESS = 4
"""The power of a likeness under which the closest voters count most."""


class Votes:
    """``likeness`` is by node and voter, and ``partners`` by other end and voter."""

    def __init__(self, likeness: sparse.csr_array, partners: sparse.csr_array) -> None:
        self.likeness, self.partners = likeness, partners
        self._per_likeness = inverse(likeness.sum(axis=1))
        self._per_sharpened = inverse(likeness.power(SHARPNESS).sum(axis=1))
        self._per_partner = inverse(partners.sum(axis=1))

    def measure(self, nodes: np.ndarray, others: np.ndarray) -> Iterator[np.ndarray]:
        votes = shared_entries(self.likeness, self.partners, nodes, others)
        total = votes.sum(axis=1)
        yield total * self._per_likeness[nodes]
        yield total * self._per_partner[others]
        yield votes.power(SHARPNESS).sum(axis=1) * self._per_sharpened[nodes]
        yield row_maxima(votes)
