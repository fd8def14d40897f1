"""Rough rates for some blocks, from a few rounds of expectation-maximisation on links as counts."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

_NUM_ROUNDS = 5


class Rates(NamedTuple):
    blocks: np.ndarray
    background: float
    activity: list[np.ndarray]
    """Theta, for sources and for targets."""


def fitted(
    adjacency: sparse.csr_array, members: list[sparse.csr_array], square: bool, has_effects: bool
) -> Rates:
    """``members`` are node by block, for sources and targets: the same nodes if ``square``."""
    ends = adjacency.nonzero()
    covers = members[0][ends[0]].multiply(members[1][ends[1]]).tocsr()
    degrees = [
        np.bincount(x, minlength=size) for x, size in zip(ends, adjacency.shape, strict=True)
    ]
    activity, rates = [np.ones(size) for size in adjacency.shape], np.ones(members[0].shape[1])
    background = (adjacency.nnz + 1) / np.prod(adjacency.shape)
    for _ in range(_NUM_ROUNDS):
        shares = 1 / (background + covers @ rates)
        mass = [theta @ own for theta, own in zip(activity, members, strict=True)]
        exposure = mass[0] * mass[1]
        if square:
            exposure -= (activity[0] * activity[1]) @ members[0].multiply(members[1])
        rates = (rates * (shares @ covers) + 0.1) / (exposure + 0.1)
        background = (background * shares.sum() + 1) / (activity[0].sum() * activity[1].sum())
        expected = [
            background * activity[1 - end].sum() + members[end] @ (rates * mass[1 - end])
            for end in (0, 1)
        ]
        for end in (0, 1) if has_effects else ():
            # Half a step, since the other ends of the links move too.
            activity[end] = np.sqrt(activity[end] * (degrees[end] + 2) / (expected[end] + 2))
    return Rates(rates, background, activity)
