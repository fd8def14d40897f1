"""Whether the planted partition describes a graph well enough to give probabilities."""

import numpy as np

from rocs_ppl.propagation.fitting import Posterior
from rocs_ppl.propagation.layout import Entries, entries_from, mixed

_SAMPLED_NODES, _SAMPLED_PAIRS = 4_000, 2_000
_SPARE_TRIANGLES = 10
_MAX_EXCESS_DISPERSION = 0.1
_MAX_WRONG_RATE = 1 / 3
_MAX_NODE_SHARE = 0.02


def is_adequate(posterior: Posterior) -> bool:
    """Whether no node dominates, most labels fit, and a node's edges look independent."""
    degrees, wrong_rate = posterior.model.degrees, posterior.parameters.wrong_rate
    if degrees.max() > _MAX_NODE_SHARE * degrees.sum() or wrong_rate > _MAX_WRONG_RATE:
        return False
    resolved = np.average(posterior.resolved, weights=posterior.model.components.sizes)
    # Where little is resolved, the likeliest classes are noise, and so is their dispersion.
    edges = _sampled_edges(posterior)
    excess = resolved * (_dispersion(posterior, edges) - 1)
    return bool(excess < _MAX_EXCESS_DISPERSION) and not _has_tight_groups(posterior, edges)


def _sampled_edges(posterior: Posterior) -> Entries:
    reached = np.flatnonzero(posterior.model.components.numbers)
    return _edges_from(posterior, reached[:: -(-len(reached) // _SAMPLED_NODES)])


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


def _has_tight_groups(posterior: Posterior, edges: Entries) -> bool:
    """Whether two neighbours of a node are adjacent far more often than their classes explain."""
    sources, targets, _ = edges.select(edges.weights > 0)
    pairs = np.flatnonzero(sources[1:] == sources[:-1])
    pairs = pairs[:: len(pairs) // _SAMPLED_PAIRS + 1]
    first, second = targets[pairs], targets[pairs + 1]
    degrees, components = posterior.model.degrees, posterior.model.components
    lighter = np.where(degrees[first] < degrees[second], [first, second], [second, first])
    around, size = _edges_from(posterior, lighter[0]), np.int64(len(degrees))
    closed = np.isin(lighter[0] * size + lighter[1], around.sources * size + around.targets)

    homes = components.numbers[first]
    alike = posterior.beliefs[:, first] * posterior.beliefs[:, second]
    lift = (alike / posterior.parameters.coupling.mean_beliefs[:, homes]).sum(axis=0).clip(min=1)
    chance = lift * degrees[first] * degrees[second] / components.sums(degrees[None])[0, homes]
    return bool(closed.sum() > 2 * chance.clip(max=1).sum() + _SPARE_TRIANGLES)
