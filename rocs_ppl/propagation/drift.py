"""Scores without their drift.

With few labels the converged scores are nearly constant in each component. The constant says
little about the classes; how each node departs from it says much.
"""

import numpy as np

from rocs_ppl.propagation.components import Components
from rocs_ppl.propagation.seeds import Seeds

_MIN_RATIO = 1e-3
_ZERO_SCORE = 1e-7
_BOUND = 2  # scores beside a label are far more extreme than they are reliable
_PRIOR_NODES = 3  # of spread 1, as a few nodes cannot tell a drift from the truth


def without_drift(scores: np.ndarray, seeds: Seeds, components: Components) -> np.ndarray:
    """Return each log-score less that of its component's mean, in units of their spread there.

    The more the scores spread, the less they drift, and the more of the mean is put back. These
    hints are softly bounded. Both tables are shaped (classes, nodes).
    """
    free = ~seeds.mask(scores.shape[1])
    means = components.sums(scores.clip(min=0) * free) + 1e-9
    means /= means.sum(axis=0)
    logs = np.log((scores / components.spread(means)).clip(min=_MIN_RATIO).astype(np.float32))
    # The scores of a class that has no label in a component are the solver's error.
    named = label_counts(seeds, components) > 0
    num_named, is_named = named.sum(axis=0), components.spread(named)
    share = is_named / components.spread(num_named.clip(min=1))

    def centred(logs: np.ndarray) -> np.ndarray:
        return logs - (logs * share).sum(axis=0)

    spread, num_free = components.sums(np.stack([(abs(centred(logs)) * share).sum(0) * free, free]))
    # One class alone has nothing to drift against.
    spread = np.where(num_named > 1, (spread + _PRIOR_NODES) / (num_free + _PRIOR_NODES), 1)
    level = np.log(means) * spread.clip(max=1)
    hints = centred(logs / components.spread(spread) + components.spread(level))
    ruled_out = (components.spread(~named & (num_named > 1)) > 0) | (scores < _ZERO_SCORE)
    hints[ruled_out] = -np.inf
    return _BOUND * np.tanh(hints / _BOUND)


def label_counts(seeds: Seeds, components: Components) -> np.ndarray:
    """Return the number of labels, shaped (classes, components)."""
    counts = np.zeros((len(components.sizes), len(seeds.classes)))
    np.add.at(counts, components.numbers[seeds.positions], seeds.distributions)
    return counts.T
