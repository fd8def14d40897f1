"""An order of the nodes that shows their clusters. It needs no Matplotlib."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.network import Network, as_network
from rocs_ppl.plots.palette import GREY, PALE, colour


class Block(NamedTuple):
    """A run of nodes in the order."""

    name: str
    start: int
    stop: int
    colour: str


class Arrangement(NamedTuple):
    """One side's nodes: cluster by cluster, then those in none, then the noise."""

    nodes: pd.Index
    memberships: sparse.csr_array
    """Probabilities, node by cluster."""
    relevance: np.ndarray
    cluster_order: np.ndarray
    """The clusters, with alike ones side by side."""
    homes: np.ndarray
    """By node, the place in `cluster_order` of the cluster that it is drawn with. The two
    numbers after the last place mark the relevant nodes in no cluster, and the noise."""
    order: np.ndarray

    @property
    def places(self) -> np.ndarray:
        """Each node's place in `order`."""
        return np.argsort(self.order)

    @property
    def noise_start(self) -> int:
        return int(np.sum(self.homes <= len(self.cluster_order)))

    def ranks(self) -> np.ndarray:
        """By place in `cluster_order`, 0 for the cluster that is home to most nodes, and so on."""
        count = len(self.cluster_order)
        sizes = np.bincount(self.homes, minlength=count)[:count]
        return np.argsort(np.lexsort((self.cluster_order, -sizes)))

    def blocks(self) -> list[Block]:
        """The runs of nodes that share a home."""
        names = [*map(str, self.cluster_order), "none", "noise"]
        colours = [*map(colour, self.ranks()), PALE, GREY]
        stops = np.bincount(self.homes, minlength=len(names)).cumsum().tolist()
        blocks = map(Block, names, [0, *stops], stops, colours, strict=False)
        return [block for block in blocks if block.stop > block.start]


def by_side(result: Any) -> tuple[Any, ...]:
    """A fit's result by node, for each of its one or two sides."""
    return result if isinstance(result, tuple) else (result,)


def network_of(fit: Any, given: Any) -> Network:
    """The network that was given, or else the fit's own."""
    if given is None and not hasattr(fit, "network"):
        raise ValueError("A custom fit does not know its network. Pass it as network=.")
    return fit.network if given is None else as_network(given)


def arrange(fit: Any, network: Network | None) -> list[Arrangement]:
    """Arrange a fit's nodes, or its rows and then its columns. Links help, but are not needed."""
    sides = list(zip(by_side(fit.memberships()), by_side(fit.relevance()), strict=True))
    if network is None:
        return [_arrange(*side, None) for side in sides]
    wanted = [network.rows.index, network.columns.index][: 1 + (network.kind == "bipartite")]
    if len(wanted) != len(sides) or not all(
        table.index.equals(nodes) or table.index.equals(pd.RangeIndex(len(nodes)))
        for (table, _), nodes in zip(sides, wanted, strict=True)
    ):
        raise ValueError(f"The fit's nodes are not those of {network!r}, in the same order.")
    links = 1.0 * (network.sparse_adjacency(valued=True) > 0)
    if len(sides) == 1:
        return [_arrange(*sides[0], links.maximum(links.T))]
    rows = _arrange(*sides[0], links)
    return [rows, _arrange(*sides[1], sparse.csr_array(links.T), rows)]


def _arrange(
    table: pd.DataFrame,
    relevance: pd.Series,
    links: sparse.csr_array | None,
    partners: Arrangement | None = None,
) -> Arrangement:
    is_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in table.dtypes)
    memberships = sparse.csr_array(table.sparse.to_coo() if is_sparse else table.to_numpy(float))
    members = (memberships > 0.5).astype(float)
    count, links = members.shape[1], members if links is None else links
    # A cluster's profile says whom its members link to.
    profiles = sparse.csr_array(members.T @ links)
    profiles = sparse.diags_array((profiles.power(2).sum(1) + 1e-9) ** -0.5) @ profiles
    if partners is None:
        cluster_order = _chain((profiles @ profiles.T).toarray())
    else:  # facing the partners that they link to, which puts the blocks on the diagonal
        cluster_order = np.argsort(profiles.power(2) @ partners.places)
    cluster_places = np.argsort(cluster_order)

    homes = count + (relevance.to_numpy() <= 0.5)
    if count:
        favourites = _favourites(members, members * (links @ profiles.T))
        homes = np.where(members.sum(1) > 0, cluster_places[favourites], homes)
    # A shared node lies towards its other clusters, and furthest if they are next door.
    node, cluster = members.nonzero()
    gaps = cluster_places[cluster] - homes[node]
    lean = np.bincount(node, np.sign(gaps) / abs(gaps).clip(min=1), len(homes))
    order = np.lexsort((-links.sum(1), lean, homes))
    return Arrangement(table.index, memberships, relevance.to_numpy(), cluster_order, homes, order)


def _favourites(members: sparse.csr_array, likeness: sparse.csr_array) -> np.ndarray:
    """Of each node's clusters, the one whose members link most like it and its exact fellows."""
    signatures = members @ np.random.default_rng(0).random(members.shape[1])
    kinds = np.unique(signatures, return_inverse=True)[1]
    fellows = sparse.csr_array((np.ones(len(kinds)), (kinds, np.arange(len(kinds)))))
    return (fellows @ (members + likeness)).argmax(1)[kinds]


def _chain(likeness: np.ndarray) -> np.ndarray:
    """Start from the first item, and keep adding the one most like either end of the chain."""
    chain, free = [0][: len(likeness)], np.arange(len(likeness)) > 0
    while free.any():
        offers = np.where(free, likeness[[chain[-1], chain[0]]], -1)
        at_front, item = np.unravel_index(offers.argmax(), offers.shape)
        chain.insert(0 if at_front else len(chain), int(item))
        free[item] = False
    return np.array(chain, int)
