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
    that neither a link nor a similarity places."""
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
    return columns.take(np.flatnonzero(kept))
