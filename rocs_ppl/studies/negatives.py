"""The non-links against which hidden links are ranked, as pair codes."""

import numpy as np
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.products import capped_product, largest_in_rows, transposed
from rocs_ppl.studies.pair_codes import PairCodes

_MOST_OF_A_KIND = 60_000
_MOST_NEAR = 20_000_000


def settled(network: Network) -> np.ndarray:
    """The sorted codes of the pairs that are linked or unknown."""
    return np.sort(PairCodes(network).encode(*np.vstack([network.links, network.unknown]).T))


def draw_others(taken: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """``size`` distinct codes below ``count`` that are not among the sorted ``taken``."""
    ranks = rng.choice(count - len(taken), size, replace=False)
    # The r-th free code is r plus the number of taken codes before it.
    return ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, side="right")


def standing_for_all(
    whole: Network, train: Network, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """All non-links or a sample, and how many each stands for.

    Near pairs are sampled apart from the rest, because they fill the top of any list.
    """
    codes, taken = PairCodes(whole), settled(whole)
    near = np.setdiff1d(_codes(whole, *_nearness(train).nonzero()), taken)
    num_far = codes.count - len(taken) - len(near)
    samples = (
        rng.choice(near, min(len(near), _MOST_OF_A_KIND), replace=False),
        draw_others(np.union1d(taken, near), codes.count, min(num_far, _MOST_OF_A_KIND), rng),
    )
    sizes = np.array([len(sample) for sample in samples])
    return np.concatenate(samples), np.repeat((len(near), num_far) / np.maximum(sizes, 1), sizes)


def hard_for_ends(
    whole: Network, train: Network, links: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """For each end of these links, its ``count`` nearest non-links; random ones fill up."""
    nearness, found = _nearness(train), []
    closed = np.vstack([whole.links, whole.unknown])
    closed = sparse.csr_array((np.ones(len(closed)), tuple(closed.T)), shape=whole.shape)
    if whole.kind == "undirected":
        closed = closed + closed.T
    if whole.kind != "bipartite":
        closed = closed + sparse.eye_array(whole.shape[0])
    for end, turn in enumerate((sparse.csr_array, transposed)):
        nodes, size = np.unique(links[:, end]), whole.shape[1 - end]
        places = np.repeat(np.arange(len(nodes)), 2 * count)
        spare = 1e-12 * rng.random(len(places)), (places, rng.integers(size, size=len(places)))
        scores = turn(nearness)[nodes] + sparse.csr_array(spare, shape=(len(nodes), size))
        places, others = largest_in_rows(scores - scores * turn(closed)[nodes], count).nonzero()
        found.append(_codes(whole, *(nodes[places], others)[:: 1 - 2 * end]))
    return np.unique(np.concatenate(found))


def _nearness(network: Network) -> sparse.csr_array:
    """Resource allocation over two steps, or three between the sides of a bipartite network."""
    graph = Graph.of(network)
    reach = graph.whole[: network.shape[0]]
    for _ in range(2 if graph.offset else 1):
        reach = capped_product(reach, graph.step, _MOST_NEAR)
    return reach[:, graph.offset :]


def _codes(network: Network, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    distinct = (rows != columns) | (network.kind == "bipartite")
    return PairCodes(network).encode(rows[distinct], columns[distinct])
