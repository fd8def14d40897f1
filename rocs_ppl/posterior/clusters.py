"""One set of clusters that stands for all draws, whatever their column order.

In each draw a cluster is matched with the column most like it, and it holds the nodes that are in
its match in most draws. Matching and voting alternate until nothing changes. A passing column
never gathers a majority, so it leaves no cluster. Two clusters may share a match, so that a chain
which merges them does not erase one; those that usually do so are one cluster. Last, a cluster
takes in the columns that lie mostly within it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.posterior.columns import Columns

_LEAST_JACCARD = 0.25
_CLOSE_JACCARD = 0.5
_SAME_JACCARD = 0.8
_INSIDE_SHARE = 0.7
# Two clusters are one if they have the same match in more than this share of the draws.
_SAME_SHARE = 0.6
_LEAST_SUPPORT = 1 / 3
_FIRM_SUPPORT = 0.8
_SEARCHED_DRAWS = 100
_SEED_DRAWS = 8
_MOST_STEPS = 10
_MOST_DENSE_CELLS = 10_000_000


class Estimate(NamedTuple):
    """Clusters, largest first."""

    probabilities: sparse.csr_array
    """Cluster by node: the share of draws in which the node is in the cluster's match or parts."""
    slots: np.ndarray
    """By chain, draw and cluster, the slot of the matching column, or -1."""
    likeness: np.ndarray
    """By chain, draw and cluster, the Jaccard index of that column and the cluster, or 0."""

    def majority(self) -> sparse.csr_array:
        """Cluster by node, 1 for a member."""
        return sparse.csr_array(self.probabilities > 0.5, dtype=np.float32)

    def members(self) -> list[np.ndarray]:
        """The positions of each cluster's nodes."""
        majority = self.majority().sorted_indices()
        return np.split(majority.indices, majority.indptr[1:])[:-1]

    def frame(self, nodes: pd.Index) -> pd.DataFrame:
        """The probabilities, node by cluster. A very large table has sparse columns."""
        clusters = pd.RangeIndex(self.probabilities.shape[0], name="cluster")
        if len(nodes) * len(clusters) <= _MOST_DENSE_CELLS:
            return pd.DataFrame(self.probabilities.T.toarray(), nodes, clusters)
        rows = (self.probabilities[[k]].toarray()[0] for k in clusters)
        columns = {k: pd.arrays.SparseArray(row, fill_value=0.0) for k, row in enumerate(rows)}
        return pd.DataFrame(columns, nodes).set_axis(clusters, axis=1)

    def stability(self) -> np.ndarray:
        """By cluster, the share of draws that have a close match."""
        return np.mean(self.likeness >= _CLOSE_JACCARD, axis=(0, 1))

    def is_tentative(self) -> np.ndarray:
        return self.stability() < _FIRM_SUPPORT

    def firmest(self, count: int) -> Estimate:
        return self.take(np.sort(np.argsort(-self.likeness.sum((0, 1)), kind="stable")[:count]))

    def take(self, clusters: np.ndarray) -> Estimate:
        by_draw = self.slots[..., clusters], self.likeness[..., clusters]
        return Estimate(self.probabilities[clusters], *by_draw)


def estimate(columns: Columns, partners: sparse.csr_array | None = None) -> Estimate:
    """Find the clusters of pooled membership draws. ``partners`` are the links among the nodes."""
    searched = columns.thinned(_SEARCHED_DRAWS)
    centres = searched.members[:0]
    for draw in np.unique(np.linspace(0, searched.num_draws - 1, _SEED_DRAWS).astype(int)):
        # Whatever a draw has that no cluster explains gets its chance to become one.
        own = searched.members[np.flatnonzero((searched.draws == draw) & (searched.sizes > 1))]
        column, _, jaccard = _overlaps(own, centres)
        fresh = np.setdiff1d(np.arange(own.shape[0]), column[jaccard >= _SAME_JACCARD])
        centres = _vote(sparse.vstack([centres, own[fresh]], format="csr"), searched).majority()
    for _ in range(_MOST_STEPS):
        before, centres = centres, _vote(centres, searched).majority()
        if before.shape == centres.shape and not (before != centres).nnz:
            break
    result = _vote(centres, columns)
    # A blend of columns that few draws have anything close to is no finding.
    result = result.take(np.flatnonzero(result.stability() >= _LEAST_SUPPORT))
    result = _with_parts(result, columns)
    result = result.take(_distinct(result))
    if partners is not None:
        result = result.take(np.flatnonzero(~_is_detail(result, partners)))
    members = result.members()
    order = sorted(range(len(members)), key=lambda k: (-len(members[k]), members[k].min()))
    return result.take(np.array(order, int))


def _with_parts(found: Estimate, columns: Columns) -> Estimate:
    """Count a node as a member of a cluster if it is in a column that lies mostly within that.

    Where a draw has a node in a dense part of a group, it seldom needs it in the group as well.
    """
    count = found.slots.shape[-1]
    common = (columns.members @ found.majority().T).tocoo()
    sizes, slots = columns.sizes[common.row], found.slots.reshape(columns.num_draws, count)
    is_part = (sizes > 2) & (common.data / sizes >= _INSIDE_SHARE)
    is_match = slots[columns.draws[common.row], common.col] == columns.slots[common.row]
    column, cluster = (x[is_part | is_match] for x in common.coords)
    groups, group = np.unique(columns.draws[column] * count + cluster, return_inverse=True)
    unions = (columns.grouping(group, column, len(groups)) @ columns.members).sign().tocoo()
    places, shape = (groups[unions.row] % count, unions.col), found.probabilities.shape
    votes = sparse.csr_array((unions.data.astype(float), places), shape)
    votes.data /= columns.num_draws
    return found._replace(probabilities=votes)


def _distinct(found: Estimate) -> np.ndarray:
    """The clusters that are neither close to a firmer one, nor a pair from within larger ones.

    Both refine how strongly some members link, which is worth a weight but not a name.
    """
    members = found.majority()
    sizes, firmness = members.sum(1), found.likeness.sum((0, 1))
    kept = (sizes > 2) | (members @ ((sizes > 2) @ members == 0) > 0)
    first, second, jaccard = _overlaps(members, members)
    close = (jaccard >= _CLOSE_JACCARD) & (first != second)
    for k in np.unique(first[close])[np.argsort(-firmness[np.unique(first[close])], kind="stable")]:
        if kept[k]:
            kept[second[close & (first == k)]] = False
    return np.flatnonzero(kept)


def _is_detail(found: Estimate, partners: sparse.csr_array) -> np.ndarray:
    """By cluster: tentative, mostly within a larger one, and with most of its links leaving it.

    Each chain tiles the uneven inside of a large group in its own way.
    """
    members = found.majority()
    sizes, common = members.sum(1), (members @ members.T).tocoo()
    is_part = (2 * common.data > sizes[common.row]) & (sizes[common.col] > sizes[common.row])
    reach = members @ partners
    is_open = 2 * reach.multiply(members).sum(1) < reach.sum(1)
    return found.is_tentative() & is_open & np.isin(range(len(sizes)), common.row[is_part])


def _vote(centres: sparse.csr_array, columns: Columns) -> Estimate:
    """Match every draw, and keep the distinct clusters that have a majority for two nodes."""
    count = centres.shape[0]
    column, cluster, jaccard = _overlaps(columns.members, centres)
    best = np.argsort(-jaccard, kind="stable")
    best = best[np.unique(columns.draws[column[best]] * count + cluster[best], True)[1]]
    column, cluster = column[best], cluster[best]

    slots, likeness = np.full((columns.num_draws, count), -1), np.zeros((columns.num_draws, count))
    slots[columns.draws[column], cluster] = columns.slots[column]
    likeness[columns.draws[column], cluster] = jaccard[best]
    matches = columns.grouping(cluster, column, count)
    votes = (matches @ columns.members).astype(float)
    votes.data /= columns.num_draws
    result = Estimate(votes, *(x.reshape(*columns.shape, count) for x in (slots, likeness)))

    kept = np.diff(result.majority().indptr) > 1
    rank = np.argsort(np.argsort(-likeness.sum(0) * kept, kind="stable"))
    shared = (matches @ matches.T).tocoo()
    same = shared.data > _SAME_SHARE * shared.diagonal()[shared.row]
    kept[shared.row[same & (rank[shared.col] < rank[shared.row])]] = False
    return result.take(np.flatnonzero(kept))


def _overlaps(columns: sparse.csr_array, centres: sparse.csr_array) -> tuple[np.ndarray, ...]:
    """Each column and centre that are alike enough to match, and their Jaccard index."""
    common = (columns @ centres.T).tocoo()
    sizes = np.diff(columns.indptr)[common.row] + np.diff(centres.indptr)[common.col]
    jaccard = common.data / (sizes - common.data)
    alike = jaccard >= _LEAST_JACCARD
    return common.row[alike], common.col[alike], jaccard[alike]
