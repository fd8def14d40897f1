"""Agreement between found clusters and known groups, where either may overlap."""

from collections.abc import Collection, Hashable, Iterable, Mapping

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
    shared, found_sizes, known_sizes = _overlaps(found_sets, known_sets)
    f1 = 2 * shared / (found_sizes + known_sizes)
    return float(f1.max(axis=0).mean() + f1.max(axis=1).mean()) / 2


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
    shared, found_sizes, known_sizes = _overlaps(found_sets, known_sets)
    found_entropy = entr(found_sizes / total) + entr(1 - found_sizes / total)
    known_entropy = entr(known_sizes / total) + entr(1 - known_sizes / total)
    agree = entr(shared / total) + entr((total - found_sizes - known_sizes + shared) / total)
    differ = entr((found_sizes - shared) / total) + entr((known_sizes - shared) / total)
    # A set predicts its complement perfectly, but that must not count as a match.
    information = np.where(agree > differ, found_entropy + known_entropy - agree - differ, 0)
    mutual = (information.max(axis=0).sum() + information.max(axis=1).sum()) / 2
    entropy = max(found_entropy.sum(), known_entropy.sum())
    # Without entropy, every set on both sides is the whole network.
    return float(np.clip(mutual / entropy, 0, 1)) if entropy else 1.0


def _as_sets(clusters: Clusters) -> list[set[Hashable]]:
    groups = list(clusters.values() if isinstance(clusters, Mapping) else clusters)
    for group in groups:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise TypeError(f"Each cluster must be a collection of nodes, not {group!r}.")
    return [members for members in map(set, groups) if members]


def _overlaps(
    found: list[set[Hashable]], known: list[set[Hashable]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sizes of all intersections, and each side's sizes shaped to broadcast."""
    places = {node: place for place, node in enumerate(set().union(*found, *known))}

    def indicators(sets: list[set[Hashable]]) -> sparse.csr_array:
        nodes = [places[node] for members in sets for node in members]
        bounds = np.cumsum([0, *map(len, sets)])
        return sparse.csr_array((np.ones(len(nodes)), nodes, bounds), (len(sets), len(places)))

    shared = (indicators(found) @ indicators(known).T).toarray()
    return shared, np.array([[len(first)] for first in found]), np.array([list(map(len, known))])
