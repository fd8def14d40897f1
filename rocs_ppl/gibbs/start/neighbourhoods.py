"""Random neighbourhoods as clusters, which suit a W whose entries have either sign."""

import numpy as np
from scipy import sparse


def neighbourhoods(
    rng: np.random.Generator,
    adjacency: sparse.csr_array,
    bipartite: bool,
    count: int,
    capacity: int,
) -> list[np.ndarray]:
    """Grow each cluster around a random link that no earlier cluster covers."""
    sizes = adjacency.shape if bipartite else adjacency.shape[:1]
    memberships = [np.zeros((size, capacity), np.float32) for size in sizes]
    by_row = adjacency if bipartite else sparse.csr_array(adjacency + adjacency.T)
    by_column = sparse.csr_array(by_row.T)
    sources, targets = adjacency.nonzero()
    uncovered = rng.permutation(len(sources))
    for slot in rng.permutation(capacity)[:count]:
        if not len(uncovered):
            break
        source, target = sources[uncovered[0]], targets[uncovered[0]]
        rows, columns = by_column[[target]].indices, by_row[[source]].indices
        if not bipartite:
            rows = columns = np.append(np.intersect1d(rows, columns), [source, target])
        memberships[0][rows, slot] = memberships[-1][columns, slot] = 1
        inside = (
            memberships[0][sources[uncovered], slot] * memberships[-1][targets[uncovered], slot]
        )
        uncovered = uncovered[inside == 0]
    return memberships
