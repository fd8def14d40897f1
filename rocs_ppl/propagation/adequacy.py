"""Whether the planted partition describes a graph well enough to give probabilities."""

import numpy as np

from rocs_ppl.propagation.fitting import Posterior
from rocs_ppl.propagation.layout import entries_from, mixed

_SAMPLED_NODES = 5_000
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
    return bool(resolved * (_dispersion(posterior) - 1) < _MAX_EXCESS_DISPERSION)


def _dispersion(posterior: Posterior) -> float:
    """Return the variance of a node's number of edges within its class, over the binomial one."""
    component_of, beliefs = posterior.model.components.numbers, posterior.beliefs
    reached, chosen = np.flatnonzero(component_of), np.zeros(len(component_of), dtype=bool)
    chosen[reached[:: -(-len(reached) // _SAMPLED_NODES)]] = True
    evidence = posterior.evidence
    sources, targets, weights = mixed(entries_from(evidence.layout, chosen), evidence.gamma)
    own, theirs = (beliefs.take(ends, axis=1).argmax(axis=0) for ends in (sources, targets))
    kinds = (component_of[sources] * len(beliefs) + own) * 2 + (weights > 0)
    alike = own == theirs
    residuals = alike - np.bincount(kinds, alike)[kinds] / np.bincount(kinds)[kinds]
    by_node = np.bincount(sources, residuals * np.sign(weights))
    return float((np.square(by_node).sum() + 1) / (np.square(residuals).sum() + 1))
