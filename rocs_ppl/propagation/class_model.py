"""The model that turns scores into classes: a planted partition with some wrong labels.

1. Each component has its own shares of the classes, from which its nodes are drawn.
2. Each class has its own mean degree.
3. Some edges are informative and the others are random: see `messages`.
4. A label is wrong at some rate, and then names any other class.
5. As far as the graph departs from this, the scores are evidence of their own.

Tables are shaped (classes, nodes) or (classes, components).
"""

from typing import Any, NamedTuple

import numpy as np

from rocs_ppl.propagation.components import Components
from rocs_ppl.propagation.drift import label_counts
from rocs_ppl.propagation.messages import Coupling
from rocs_ppl.propagation.seeds import Seeds

# Priors, as a mean and the number of observations that it is worth.
_WRONG_RATE, _WRONG_RATE_LABELS = 0.05, 10
_INFORMATIVE, _INFORMATIVE_EDGES = 0.8, 10
_DEGREE_NODES = 5
_SHARE_NODES = 8
# The weight of the whole graph in a component's mean belief. It lets a component be of one class.
_POOLING = 0.07
# Where edges prefer their own class, a class with more edges a node is likely to be the larger.
_DEGREE_TILT = 2
# The parameters take Newton's steps, with these added to curvatures of at most about 1.
_SHARES_RIDGE, _ODDS_RIDGE = 0.25, 0.1


class Parameters(NamedTuple):
    """The model's parameters.

    Attributes
    ----------
    shares : (classes, components)
    mean_degrees : (classes,)
    degree_dispersion
        The variance of the degrees within classes, over their mean; at least 1.
    coupling
    wrong_rate
    misfit
        From 0 to 1: see `misfit_of`.
    """

    shares: np.ndarray
    mean_degrees: np.ndarray
    degree_dispersion: float
    coupling: Coupling
    wrong_rate: float
    misfit: float


def label_likelihood(labels: np.ndarray, wrong_rate: float) -> np.ndarray:
    """Return the probability of each label, shaped (classes, labels), if its node has a class."""
    stray = wrong_rate / (len(labels) - 1)
    return stray + (1 - wrong_rate - stray) * labels


class ClassModel:
    """The model on one graph.

    `degrees` are in units of the mean weight of an edge, and `hints` come from `without_drift`.
    """

    def __init__(
        self, seeds: Seeds, components: Components, degrees: np.ndarray, hints: np.ndarray
    ) -> None:
        self.seeds, self.components, self.degrees, self.hints = seeds, components, degrees, hints
        self._labels, self._size = seeds.distributions.T, components.sizes.sum()
        self._mean_degree = degrees.sum(dtype=float) / self._size + 1e-3
        self._mean_square = np.square(degrees).sum(dtype=float) / self._size

    def start(self, mix: np.ndarray, misfit: float) -> tuple[np.ndarray, Parameters]:
        """Return the first beliefs and parameters. `mix` scales each kind of edge's weights."""
        beliefs = self._with_labels(self.hints.copy(), _WRONG_RATE)[0]
        ends = self._labels @ self.degrees[self.seeds.positions]
        mean_degrees = self._mean_degrees(self._labels.sum(axis=1), ends)
        dispersion = max(self._mean_square / self._mean_degree - self._mean_degree, 1)
        tilt = (mean_degrees / self._mean_degree) ** (_DEGREE_TILT / dispersion)
        shares = (label_counts(self.seeds, self.components) + 1 / len(beliefs)) * tilt[:, None]
        # Just above the weakest coupling at which the edges alone could reveal classes.
        informative = min(1.2 / self._mean_degree**0.5, 0.7)
        mean_beliefs = self._mean_beliefs(self.components.sums(beliefs * self.degrees))
        coupling = Coupling(informative / (1 - informative) * mix, mean_beliefs)
        first = Parameters(to_one(shares), mean_degrees, dispersion, coupling, _WRONG_RATE, misfit)
        return beliefs, first

    def posterior(self, from_edges: np.ndarray, parameters: Parameters) -> tuple[Any, Any]:
        """Return the beliefs, and their logs up to a constant at each node."""
        shares, mean_degrees, dispersion, _, wrong_rate, misfit = parameters
        logs = self.components.spread(np.log(shares) - mean_degrees[:, None] / dispersion)
        logs += (np.log(mean_degrees) / dispersion).astype(np.float32)[:, None] * self.degrees
        logs += misfit / 2 * self.hints
        logs[:-1] += from_edges
        # Labels are often chosen class by class, so labelled nodes have shares of their own.
        homes = self.components.numbers[self.seeds.positions]
        labelled_shares = self._labels.sum(axis=1, keepdims=True) + 1
        logs[:, self.seeds.positions] += np.log(labelled_shares / shares[:, homes])
        return self._with_labels(logs, wrong_rate)

    def improved(
        self, old: Parameters, beliefs: np.ndarray, weights: np.ndarray, slopes: np.ndarray
    ) -> Parameters:
        """Step towards the likeliest parameters. The last two arguments are `Messages.slopes`."""
        counts, ends = map(self.components.sums, (beliefs, beliefs * self.degrees))
        homes, labelled = self.components.numbers[self.seeds.positions], self.seeds.positions
        unlabelled = counts - np.array([np.bincount(homes, row) for row in beliefs[:, labelled]])
        ratio = _pooled(unlabelled.clip(min=0), _SHARE_NODES, 0) / old.shares
        # The less the beliefs explain, the more their mean repeats the shares: take a longer step.
        means = counts / self.components.sizes.clip(min=1)
        explained = (self.components.means(np.square(beliefs)) - means**2).clip(min=0)
        explained /= abs(means * (1 - means)) + 1e-6
        length = 1 / (_SHARES_RIDGE + (1 - _SHARES_RIDGE) * explained)
        shares = to_one(old.shares * ratio * ratio.clip(0.8, 1.25) ** (length - 1))

        class_counts, class_ends = counts.sum(axis=1), ends.sum(axis=1)
        within = self._mean_square - (class_ends**2 / (class_counts + 1e-9)).sum() / self._size
        odds = [
            _improved_odds(odds, abs(weights[kind]), slopes[kind])
            for odds, kind in zip(old.coupling.odds, (weights > 0, weights < 0), strict=True)
        ]
        wrong = (self._labels * (1 - beliefs[:, labelled])).sum()
        return Parameters(
            shares,
            self._mean_degrees(class_counts, class_ends),
            max(within / self._mean_degree, 1),
            Coupling(np.array(odds), self._mean_beliefs(ends)),
            (wrong + _WRONG_RATE * _WRONG_RATE_LABELS) / (len(self.seeds) + _WRONG_RATE_LABELS),
            old.misfit,
        )

    def _with_labels(self, logs: np.ndarray, wrong_rate: float) -> tuple[Any, Any]:
        logs[:, self.seeds.positions] += np.log(label_likelihood(self._labels, wrong_rate))
        logs -= logs.max(axis=0)
        return to_one(np.exp(logs)), logs

    def _mean_degrees(self, counts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return (ends + _DEGREE_NODES * self._mean_degree) / (counts + _DEGREE_NODES)

    def _mean_beliefs(self, ends: np.ndarray) -> np.ndarray:
        return _pooled(ends, _SHARE_NODES * self._mean_degree, _POOLING).clip(1e-4, 1 - 1e-4)


def _pooled(counts: np.ndarray, prior_count: float, pooling: float) -> np.ndarray:
    """Return each component's shares, shrunk to the whole graph's, and those to even ones."""
    whole = to_one(counts.sum(axis=1, keepdims=True) + prior_count / len(counts))
    return (1 - pooling) * to_one(counts + prior_count * whole) + pooling * whole


def _improved_odds(odds: float, weights: np.ndarray, slopes: np.ndarray) -> float:
    """Take a step of Fisher scoring in the mean probability that an edge is informative."""
    if odds == 0 or len(weights) == 0:
        return odds
    old = np.clip(1 - np.mean(1 / (1 + odds * weights)), 1e-6, 1 - 1e-6)
    slope = slopes.sum() + _INFORMATIVE_EDGES * old * (_INFORMATIVE - old)
    curvature = np.square(slopes).sum() + _ODDS_RIDGE * len(slopes) + _INFORMATIVE_EDGES
    new = np.clip(old * (1 + slope / curvature), 0.02, 0.99)
    return odds * np.clip(new / (1 - new) * (1 - old) / old, 0.25, 4)


def to_one(table: np.ndarray) -> np.ndarray:
    """Scale a table to sum to 1 over its classes."""
    return table / table.sum(axis=0)
