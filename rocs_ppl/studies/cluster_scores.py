"""Agreement between found clusters and known groups, where either may overlap."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import entr

Clusters = Iterable[Iterable[Hashable]] | Mapping[Hashable, Iterable[Hashable]]


def best_match_f1(found: Clusters, known: Clusters) -> float:
    """Return the F1 of each set with its best match, averaged within each side, then over both.

    Parameters
    ----------
    found, known : iterable of sets of nodes, or a dict from name to set

    Returns
    -------
    float
        From 0 to 1, which means the same sets. It is 0 if a side has no set.
    """
    found_sets, known_sets = _as_sets(found), _as_sets(known)
    if not found_sets or not known_sets:
        return 0.0
    pairs = _Pairs.of(found_sets, known_sets)
    best = pairs.best(2 * pairs.shared / (pairs.found_sizes + pairs.known_sizes))
    return float(best[0].mean() + best[1].mean()) / 2


def overlapping_nmi(
    found: Clusters, known: Clusters, nodes: Collection[Hashable] | None = None
) -> float:
    """Return the overlapping normalised mutual information of McDaid, Greene and Hurley (2011).

    Parameters
    ----------
    found, known : iterable of sets of nodes, or a dict from name to set
    nodes : collection, optional
        All nodes, those in no set included. By default, the nodes that some set holds.

    Returns
    -------
    float
        From 0 to 1, which means the same sets. It is 0 if a side has no set.
    """
    found_sets, known_sets = _as_sets(found), _as_sets(known)
    members = set().union(*found_sets, *known_sets)
    if nodes is not None and (strangers := members.difference(nodes)):
        raise ValueError(f"{strangers.pop()!r} is in a cluster but not among the nodes.")
    if not found_sets or not known_sets:
        return 0.0
    total = len(members if nodes is None else nodes)
    # Disjoint sets count as a match only if together they hold over half of the nodes.
    pairs = _Pairs.of(found_sets, known_sets, large=total / 4)
    shared, found_sizes, known_sizes = pairs.shared, pairs.found_sizes, pairs.known_sizes

    def entropy_of(sizes: Any) -> np.ndarray:
        return entr(np.divide(sizes, total)) + entr(1 - np.divide(sizes, total))

    agree = entr(shared / total) + entr((total - found_sizes - known_sizes + shared) / total)
    differ = entr((found_sizes - shared) / total) + entr((known_sizes - shared) / total)
    # A set predicts its complement perfectly, but that must not count as a match.
    information = entropy_of(found_sizes) + entropy_of(known_sizes) - agree - differ
    mutual = sum(best.sum() for best in pairs.best(information * (agree > differ))) / 2
    entropy = max(entropy_of(list(map(len, sets))).sum() for sets in (found_sets, known_sets))
    # Without entropy, every set on both sides is the whole network.
    return float(np.clip(mutual / entropy, 0, 1)) if entropy else 1.0


def _as_sets(clusters: Clusters) -> list[set[Hashable]]:
    groups = list(clusters.values() if isinstance(clusters, Mapping) else clusters)
    for group in groups:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise TypeError(f"Each cluster must be a collection of nodes, not {group!r}.")
    return [members for members in map(set, groups) if members]


class _Pairs(NamedTuple):
    """The pairs of a found and a known set that meet, or of which one is large."""

    places: tuple[np.ndarray, np.ndarray]
    shape: tuple[int, int]
    shared: np.ndarray
    found_sizes: np.ndarray
    known_sizes: np.ndarray

    @classmethod
    def of(
        cls, found: list[set[Hashable]], known: list[set[Hashable]], large: float = np.inf
    ) -> _Pairs:
        places = {node: place for place, node in enumerate(set().union(*found, *known))}

        def indicators(sets: list[set[Hashable]]) -> sparse.csr_array:
            nodes = [places[node] for members in sets for node in members]
            bounds = np.cumsum([0, *map(len, sets)])
            return sparse.csr_array((np.ones(len(nodes)), nodes, bounds), (len(sets), len(places)))

        first, second = indicators(found), indicators(known)
        sizes = first.sum(1), second.sum(1)
        marks = [sparse.csr_array(np.column_stack([x > large, x > 0]) / 4) for x in sizes]
        # A small fraction keeps the pairs with a large set among the entries.
        met = (first @ second.T + marks[0] @ marks[1][:, ::-1].T).tocoo()
        return cls(met.coords, met.shape, np.floor(met.data), sizes[0][met.row], sizes[1][met.col])

    def best(self, scores: np.ndarray) -> list[np.ndarray]:
        """For each side, the highest score of each set, and at least 0."""
        table = sparse.coo_array((scores.clip(min=0), self.places), self.shape)
        return [table.max(axis=axis).toarray() for axis in (1, 0)]
