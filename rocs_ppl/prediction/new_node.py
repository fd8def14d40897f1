"""A network with one more node, whose pairs are unknown but for those listed."""

import numpy as np
from scipy import sparse

from rocs_ppl.data.features import NUM_NEIGHBOURS
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.similarity import Similarity
from rocs_ppl.posterior.newcomer import Newcomer
from rocs_ppl.stacking.graph import Pairs
from rocs_ppl.stacking.products import largest_in_rows


def joined(network: Network, new: Newcomer, covariates: np.ndarray | None) -> tuple[Network, Pairs]:
    """Return the larger network, in which nodes are positions, and the new node's pairs."""
    end, is_bipartite = new.end, network.kind == "bipartite"
    others = np.arange(network.shape[-1 - end])
    pairs = np.column_stack([np.full_like(others, network.shape[end]), others][:: -1 if end else 1])
    links = np.vstack([network.links, pairs[new.partners[new.linked]]])
    unknown = [network.unknown, np.delete(pairs, new.partners, axis=0)]
    unknown += [pairs[:, ::-1]] * (network.kind == "directed")
    growth = np.full(2, int(not is_bipartite))
    growth[end] = 1
    similarities, extended = list(network.similarities), network.covariates
    if (similarity := similarities[end]) is not None:
        given = np.zeros(network.shape[end]) if new.similarity is None else new.similarity
        similarities[end] = _bordered(similarity, given)
    if extended is not None:
        values = np.pad(extended.values, [(0, 0), (0, growth[0]), (0, growth[1])])
        values[:, *pairs.T] = covariates
        if network.kind == "undirected":
            values[:, *pairs.T[::-1]] = covariates
        extended = extended._replace(values=values)
    rows, columns = (NodeIndex(range(size)) for size in network.shape + growth)
    parts = links, np.vstack(unknown), similarities, extended
    return Network.from_positions(network.kind, rows, columns, *parts), (pairs[:, 0], pairs[:, 1])


def _bordered(similarity: Similarity, values: np.ndarray) -> Similarity:
    if isinstance(similarity, np.ndarray):
        return np.block([[similarity, values[:, None]], [values, 1]])
    row = largest_in_rows(values[None], NUM_NEIGHBOURS)
    return sparse.block_array([[similarity, row.T], [row, sparse.eye_array(1)]], format="csr")
