"""How much of a graph the planted partition leaves unexplained, by the method of moments."""

import numpy as np
from scipy import sparse

from rocs_ppl.propagation.layout import Entries, entries_from, mixed
from rocs_ppl.propagation.posterior import Posterior

_SAMPLED_NODES, _SAMPLED_PAIRS = 4_000, 4_000
_PRIOR_CYCLES = 10
_PRIOR_NODES = 10  # belief propagation needs many nodes, with no few holding most of the edges
_MAX_WRONG_RATE = 0.2  # the prior's bound: labels that clash more often point to the partition


def misfit_of(posterior: Posterior) -> float:
    """Return (1 - 1/D)^2, where D multiplies the ratios by which the data exceed the partition.

    Each is 1 in a planted partition, in which a node's edges are independent given its class.
    The square makes little of their sampling error.
    """
    reached = np.flatnonzero(posterior.model.components.numbers)
    edges = _edges_from(posterior, reached[:: -(-len(reached) // _SAMPLED_NODES)])
    # Where little is resolved, the likeliest classes are noise, and so is their dispersion.
    resolved = np.average(posterior.resolved, weights=posterior.model.components.sizes)
    degrees, by_chance = posterior.model.degrees, 1 - 1 / len(posterior.beliefs)
    ratios = (
        1 + resolved * (_dispersion(posterior, edges) - 1),
        _closure(posterior, edges),
        (by_chance - _MAX_WRONG_RATE) / max(by_chance - posterior.parameters.wrong_rate, 1e-3),
        1 + _PRIOR_NODES * np.square(degrees / (degrees.sum() or 1)).sum(),
    )
    return float(1 - 1 / np.maximum(ratios, 1).prod()) ** 2


def _edges_from(posterior: Posterior, nodes: np.ndarray) -> Entries:
    chosen = np.zeros(posterior.beliefs.shape[1], dtype=bool)
    chosen[nodes] = True
    return mixed(entries_from(posterior.evidence.layout, chosen), posterior.evidence.gamma)


def _dispersion(posterior: Posterior, edges: Entries) -> float:
    """Return the variance of a node's number of edges within its class, over the binomial one."""
    own, theirs = (posterior.beliefs.take(ends, axis=1).argmax(axis=0) for ends in edges[:2])
    homes = posterior.model.components.numbers[edges.sources]
    kinds, alike = (homes * len(posterior.beliefs) + own) * 2 + (edges.weights > 0), own == theirs
    residuals = alike - np.bincount(kinds, alike)[kinds] / np.bincount(kinds)[kinds]
    by_node = np.bincount(edges.sources, residuals * np.sign(edges.weights))
    return float((np.square(by_node).sum() + 1) / (np.square(residuals).sum() + 1))


def _closure(posterior: Posterior, edges: Entries) -> float:
    """Return the similar edges' triangles or squares, over the number that classes explain."""
    first, second, weights = _neighbour_pairs(edges.select(edges.weights > 0))
    if len(weights) == 0:
        return 1.0
    degrees, components = posterior.model.degrees, posterior.model.components
    around = _edges_from(posterior, np.concatenate([first, second]))
    around = around.select(around.weights > 0)
    links = sparse.csr_array((around.weights > 0, around[:2]), (len(degrees),) * 2)
    cycles = np.array([links[first, second], links[first].multiply(links[second]).sum(axis=1) - 1])

    homes, others = components.numbers[first], np.diff(links.indptr) - 1.0
    alike = posterior.beliefs[:, first] * posterior.beliefs[:, second]
    lift = (alike / posterior.parameters.coupling.mean_beliefs[:, homes]).sum(axis=0).clip(min=1)
    ends = components.sums(degrees[None])[0, homes] * (edges.weights > 0).mean()
    triangles = (lift * others[first] * others[second] / ends).clip(max=1) @ weights
    expected = triangles * np.array([1, np.average(others[first], weights=weights)])
    return float(np.max((cycles @ weights + _PRIOR_CYCLES) / (expected + _PRIOR_CYCLES)))


def _neighbour_pairs(edges: Entries) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return pairs of one node's neighbours, with weights that add up to 1 for each edge.

    A small graph gives all of its pairs, so that the order of its nodes does not matter.
    """
    order = np.argsort(edges.sources, kind="stable")
    _, starts, counts = np.unique(edges.sources[order], return_index=True, return_counts=True)
    starts, counts = starts.repeat(counts), counts.repeat(counts)
    stride, steps = len(order) // _SAMPLED_PAIRS + 1, _SAMPLED_PAIRS // (len(order) + 1) + 1
    places, skipped = np.nonzero(np.arange(1, steps + 1) < counts[::stride, None])
    places = places * stride
    starts, counts = starts[places], counts[places]
    partners = starts + (places - starts + skipped + 1) % counts
    return (
        edges.targets[order[places]],
        edges.targets[order[partners]],
        1 / (counts - 1).clip(max=steps),
    )
