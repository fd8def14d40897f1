"""Where to draw the nodes of a graph whose groups are known."""

import networkx as nx
import numpy as np
from scipy import sparse

MOST_SPRUNG = 400
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_CANDIDATES = 12_000
_LEAST_NOISE_SHARE, _MOST_STEPS = 0.75, 3


def place(
    links: sparse.csr_array, homes: np.ndarray, shared: sparse.csr_array | None, seed: int
) -> np.ndarray:
    """Positions as complex numbers: grouped nodes in the unit disc, the others in a ring around.

    ``homes`` holds each node's main group, or -1. ``shared`` marks further memberships of the first
    nodes in the first groups.
    """
    inside, outside = np.flatnonzero(homes >= 0), np.flatnonzero(homes < 0)
    points = np.zeros(len(homes), complex)
    if len(inside):
        members = _indicators(homes)
        if shared is not None:
            shared = shared.copy()
            shared.resize(members.shape)
            members = members.maximum(shared)
        among, members = links[inside][:, inside], members[inside]
        inner = _discs(among, homes[inside], members.sum(1))
        if len(inside) <= MOST_SPRUNG:
            inner = _spaced(_springs(among, members, _normalised(inner), seed))
        points[inside] = _normalised(inner)
    # The ring is as thin as its crowd allows, and each node in it faces its neighbours.
    outside = outside[np.argsort(np.angle(links[outside] @ points))]
    turns = np.arange(len(outside))
    depth = 0.4 * len(outside) / len(homes) if len(outside) > 100 else 0.0
    radii = 1.15 + depth * (turns * _GOLDEN_ANGLE / (2 * np.pi) % 1)
    points[outside] = -radii * np.exp(2j * np.pi * turns / max(len(outside), 1))
    return points


def near_neighbours(links: sparse.csr_array, homes: np.ndarray, is_noise: np.ndarray) -> np.ndarray:
    """Give a node with no home the commonest one among its neighbours, and then theirs in turn.

    ``is_noise`` covers the first nodes. Such a node has none if its neighbours are scattered.
    """
    least = np.pad(_LEAST_NOISE_SHARE * is_noise, (0, len(homes) - len(is_noise)))
    for _ in range(_MOST_STEPS):
        votes = links @ _indicators(homes)
        best, total = votes.max(1).toarray(), votes.sum(1)
        homes = np.where(
            (homes < 0) & (total > 0) & (best >= least * total), votes.argmax(1), homes
        )
    return homes


def _indicators(homes: np.ndarray) -> sparse.csr_array:
    inside, shape = np.flatnonzero(homes >= 0), (len(homes), max(homes.max(), 0) + 1)
    return sparse.csr_array((np.ones(len(inside)), (inside, homes[inside])), shape=shape)


def _normalised(points: np.ndarray) -> np.ndarray:
    parts = points.real, points.imag
    points = points - complex(*((part.min() + part.max()) / 2 for part in parts))
    return points / max(abs(points).max(), 1e-9)


def _spaced(points: np.ndarray) -> np.ndarray:
    """Push apart the points that would hide each other."""
    points, least = _normalised(points), min(1.15 / np.sqrt(len(points)), 0.12)
    for _ in range(30):
        gaps = points[:, None] - points
        distances = abs(gaps).clip(min=1e-9)
        points = points + 0.3 * np.sum(gaps * (least / distances - 1).clip(min=0), axis=1)
    return points


def _sunflower(count: int) -> np.ndarray:
    """Evenly spread points, from the centre out to a radius of the root of ``count``."""
    steps = np.arange(count)
    return np.sqrt(steps + 0.5) * np.exp(1j * _GOLDEN_ANGLE * steps)


def _discs(links: sparse.csr_array, homes: np.ndarray, num_groups: np.ndarray) -> np.ndarray:
    """A disc for each group, near those that it links to, with its shared nodes at the rim."""
    _, homes, sizes = np.unique(homes, return_inverse=True, return_counts=True)
    at_home = _indicators(homes)
    between = (at_home.T @ links @ at_home).toarray()
    radii = 1.08 * np.sqrt(sizes) + 1
    spots = _sunflower(_CANDIDATES) * 3 * np.sqrt(np.sum(radii**2) / _CANDIDATES)
    room = np.full(_CANDIDATES, np.inf)
    centres, placed = np.zeros(len(sizes), complex), np.zeros(len(sizes), bool)
    points = np.zeros(len(homes), complex)
    for group in np.argsort(-sizes, kind="stable"):
        pull = (between[group] / sizes * placed) ** 2
        wish = 0.5 * (pull @ centres) / max(pull.sum(), 1e-12)
        free = room >= min(radii[group], room.max())
        centres[group], placed[group] = spots[free][abs(spots[free] - wish).argmin()], True
        room = np.minimum(room, abs(spots - centres[group]) - radii[group])
        nodes = np.flatnonzero(homes == group)
        nodes = nodes[np.argsort(num_groups[nodes], kind="stable")]
        points[nodes] = centres[group] + _sunflower(len(nodes))
    return points


def _springs(
    links: sparse.csr_array, members: sparse.csr_array, start: np.ndarray, seed: int
) -> np.ndarray:
    """A spring layout in which each group has a hidden hub that pulls on its members."""
    count, shares = len(start), 0.5 * members.toarray() / members.sum(1)[:, None]
    shares = shares[:, shares.any(0)]
    scale = 1 / np.sqrt(links.sum(1).clip(min=1))
    weights = np.block(
        [
            # The weak pull between all pairs keeps separate parts from flying apart.
            [links.toarray() * np.outer(scale, scale) + 0.1 / count, shares],
            [shares.T, np.zeros((shares.shape[1],) * 2)],
        ]
    )
    start = np.concatenate([start, start @ shares / shares.sum(0)])
    graph = nx.from_numpy_array(weights)
    first = dict(enumerate(np.column_stack([start.real, start.imag])))
    found = nx.spring_layout(graph, pos=first, iterations=80, seed=seed)
    return np.array([complex(*found[node]) for node in range(count)])
