"""One draw's Poisson rates as a sparse product: loadings of sources, weights, loadings of targets.

The background rate acts as one more cluster, which holds every relevant node.
"""

from typing import Any

import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.families import family_named
from rocs_ppl.gibbs import slot_lists


def exist(link: str) -> bool:
    """Whether a link's predictor is such a product."""
    return family_named(link).adds_rates


def loadings(packed: Any, end: int) -> sparse.csr_array:
    """theta_n u_nk by node and slot, for sources (``end`` 0) or targets (-1) of a packed draw."""
    side, capacity = packed.sides[end], len(packed.weights)
    lists = np.column_stack([side.memberships, np.full(len(side.relevant), capacity, np.int32)])
    lists[~side.relevant] = slot_lists.NONE
    table = slot_lists.to_sparse(lists, capacity + 1)
    table.data = np.exp(packed.effects[end], dtype=np.float32).repeat(np.diff(table.indptr))
    return table


def weights(packed: Any) -> sparse.coo_array:
    """W, with the background rate b in a last slot."""
    within = sparse.diags_array if packed.weights.ndim == 1 else sparse.coo_array
    background = sparse.coo_array(np.exp([[packed.intercept]]))
    return sparse.block_diag([within(packed.weights), background], format="coo")


def noise_rate(packed: Any) -> float:
    """The Poisson rate that links a pair with an irrelevant node with probability phi."""
    return -np.log1p(-min(float(packed.hyper.get("noise_rate", 0.0)), 1 - 1e-9))
