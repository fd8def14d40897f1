"""The memberships that show in a network's links. The prior supplies others, which mean nothing."""

import numpy as np
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.samples import Samples

_NEARLY_EVERYONE = 0.9


def partners_of(network: Network, side: int) -> sparse.csr_array:
    """Node by partner, 1 for a link in either direction."""
    links = network.sparse_adjacency()
    if network.kind == "bipartite":
        return sparse.csr_array(links.T) if side else links
    return links if network.kind == "undirected" else sparse.csr_array(links.maximum(links.T))


def visible(
    columns: Columns, samples: Samples, network: Network, side: int, smoothed: bool
) -> Columns:
    """Leave out columns that W does not use or that only restate the intercept, and nodes
    that neither a link nor a similarity places. A hub counts in the cluster that it gathers."""
    partners = partners_of(network, side)
    is_placed = (np.diff(partners.indptr) > 0) | smoothed
    columns = columns.of_nodes(is_placed)
    kept = samples.acting(side).reshape(columns.num_draws, -1)[columns.draws, columns.slots]
    giants = np.flatnonzero(columns.sizes > _NEARLY_EVERYONE * is_placed.sum())
    for column in giants:
        inside = (columns.members[[column]] @ partners).toarray()[0]
        outside = partners.sum(0) - inside
        # It is a finding all the same if the few outside it keep to partners of their own.
        kept[column] &= 2 * outside[outside > inside].sum() > outside.sum()
    columns = columns.take(np.flatnonzero(kept))
    is_paired = network.kind == "bipartite" or samples.packed.weights.ndim == 3
    return columns if is_paired else _with_hubs(columns, samples, partners)


def _with_hubs(columns: Columns, samples: Samples, partners: sparse.csr_array) -> Columns:
    """Add a column's only member to each column that W ties it to, if it links to most of that.

    That is the model's form of a star: in one column, the leaves would link to each other too.
    """
    lone = np.flatnonzero(columns.sizes == 1)
    draws, slots = columns.draws[lone], columns.slots[lone]
    weights = samples.packed.weights.reshape(columns.num_draws, samples.capacity, -1)
    places = np.full(weights.shape[:2], -1)
    places[columns.draws, columns.slots] = np.where(
        columns.sizes > 1, range(len(columns.draws)), -1
    )
    ties = (weights[draws, slots] > 0) | (weights[draws, :, slots] > 0)
    which, slot = np.nonzero(ties & (places[draws] >= 0))
    hubs, tied = columns.members[lone[which]].indices, places[draws[which], slot]
    gathers = 2 * partners[hubs].multiply(columns.members[tied]).sum(1) > columns.sizes[tied]
    entries = np.ones(gathers.sum(), np.float32), (tied[gathers], hubs[gathers])
    added = sparse.csr_array(entries, shape=columns.members.shape)
    return columns._replace(members=(columns.members + added).sign())
