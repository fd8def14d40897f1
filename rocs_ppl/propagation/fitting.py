"""Fitting `class_model`: belief propagation from the scores, with steps of the parameters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from rocs_ppl.propagation.class_model import ClassModel, Parameters, label_likelihood
from rocs_ppl.propagation.compatibility import spread_labels, unit_step
from rocs_ppl.propagation.components import Components
from rocs_ppl.propagation.drift import without_drift
from rocs_ppl.propagation.layout import Layout, degrees, owned_by, unsigned_matrix
from rocs_ppl.propagation.messages import Messages
from rocs_ppl.propagation.seeds import Seeds

_MAX_SWEEPS = 30
_TOLERANCE = 0.002
_FAINT_SLOPE = 0.2
_SWEEPS_ON_LABELLED_DEGREES = 3
_UNDAMPED_SWEEPS = 5


@dataclass(frozen=True)
class Evidence:
    """The graph that the model explains.

    Attributes
    ----------
    layout, gamma
    component_of : (nodes,) int
        From 1; or 0 where no label reaches a node.
    pattern : (classes, classes) or None
        As for `Messages`.
    """

    layout: Layout
    gamma: float
    component_of: np.ndarray
    pattern: np.ndarray | None = None

    def messages(self, seeds: Seeds) -> Messages:
        """Return messages that say nothing yet."""
        return Messages(self.layout, self.component_of, len(seeds.classes), self.pattern)

    @cached_property
    def patterned_edges(self) -> sparse.csr_array:
        """The edges that vote by the pattern."""
        return unsigned_matrix(self.layout, 0, len(self.component_of))

    @cached_property
    def scaled(self) -> tuple[np.ndarray, np.ndarray]:
        """Factors that mix the two kinds of edge to a mean weight of 1, and the degrees then."""
        mix, size = np.array([self.gamma, 1 - self.gamma]), len(self.component_of)
        strengths, num_ends = np.zeros(size), 0
        for sign, weight in zip((1, -1), mix, strict=True):
            if weight and (count := self.layout.num_ends(sign)):
                strengths += weight * degrees(self.layout, size, sign)
                num_ends += count
        scale = num_ends / strengths.sum() if num_ends else 1
        return mix * scale, (strengths * scale).astype(np.float32)


@dataclass(frozen=True)
class Posterior:
    """The fitted model. Tables are shaped (classes, nodes).

    `by_scores` are the beliefs that the scores alone give, from which the fit starts.
    `edge_likelihood` is the mean log-likelihood of an edge given the others, less that of a random
    edge.
    """

    evidence: Evidence
    model: ClassModel
    parameters: Parameters
    beliefs: np.ndarray
    log_beliefs: np.ndarray
    by_scores: np.ndarray
    edge_likelihood: float

    @cached_property
    def without_own_label(self) -> np.ndarray:
        """The log-beliefs of the labelled nodes, as if each had no label."""
        seeds = self.model.seeds
        own = label_likelihood(seeds.distributions.T, self.parameters.wrong_rate)
        return special.log_softmax(self.log_beliefs[:, seeds.positions] - np.log(own), axis=0)

    @cached_property
    def resolved(self) -> np.ndarray:
        """How much surer the beliefs are in each component than the graph's shares, from 0 to 1."""
        components = self.model.components
        chance = np.square(components.sums(self.beliefs).sum(axis=1) / components.sizes.sum()).sum()
        sure = components.means(np.square(self.beliefs)).sum(axis=0)
        return ((sure - chance) / (1.01 - chance)).clip(min=1e-6)


def fit_classes(evidence: Evidence, seeds: Seeds, scores: Any) -> Posterior:
    """Fit the model to some of the labels, from the `scores` that a method made of them.

    The methods know nothing of a pattern, so with one the `scores` are not read.
    """
    model, by_scores, parameters = _start(evidence, seeds, scores)
    beliefs, components = by_scores, model.components
    messages, last_change, climbing = evidence.messages(seeds), 0.0, True
    for sweeps in range(1, _MAX_SWEEPS + 1):
        damped = sweeps > _UNDAMPED_SWEEPS
        before, from_edges = beliefs, messages.sweep(beliefs, parameters.coupling, damped)
        beliefs, logs = model.posterior(from_edges, parameters)
        weights, slopes = messages.slopes(beliefs)
        change = components.sums(abs(beliefs - before)).sum() / 2 / components.sizes.sum()
        # If the changes go on shrinking at this rate, they add up to less than the tolerance.
        settled = change < 10 * _TOLERANCE and change**2 <= _TOLERANCE * (last_change - change)
        if sweeps == _MAX_SWEEPS or (settled and not climbing):
            break
        improved = model.improved(parameters, beliefs, weights, slopes)
        if sweeps < _SWEEPS_ON_LABELLED_DEGREES:  # rough beliefs would blur the classes' degrees
            improved = improved._replace(mean_degrees=parameters.mean_degrees)
        # While the beliefs are faint, they may pause although the odds still have far to climb.
        faint = np.abs(slopes).sum() < _FAINT_SLOPE * len(slopes)
        climbing = faint and (improved.coupling.odds > 1.05 * parameters.coupling.odds).any()
        parameters, last_change = improved, change
    likelihood = -np.log1p(-slopes).sum() / max(len(slopes), 1)
    return Posterior(evidence, model, parameters, beliefs, logs, by_scores, likelihood)


def held_out_beliefs(
    posterior: Posterior, held: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit again without the labels in the mask `held`, from the `scores` that the others gave.

    Returns whether a label still reaches each of their nodes, its beliefs, and those `by_scores`.
    On a large graph one sweep of those nodes' own edges stands in for the fit.
    """
    evidence, seeds = posterior.evidence, posterior.model.seeds
    kept, nodes = seeds.select(~held), seeds.positions[held]
    if evidence.layout.is_large:
        model, by_scores, parameters = _start(evidence, kept, scores)
        layout = owned_by(evidence.layout, seeds.select(held).mask(len(evidence.component_of)))
        coupling = parameters.coupling._replace(odds=posterior.parameters.coupling.odds)
        from_edges = replace(evidence, layout=layout).messages(kept).sweep(by_scores, coupling)
        beliefs = model.posterior(from_edges, parameters)[0]
    else:
        fitted = fit_classes(evidence, kept, scores)
        model, beliefs, by_scores = fitted.model, fitted.beliefs, fitted.by_scores
    return model.components.numbers[nodes] > 0, beliefs[:, nodes], by_scores[:, nodes]


def _start(
    evidence: Evidence, seeds: Seeds, scores: Any
) -> tuple[ClassModel, np.ndarray, Parameters]:
    mix, strengths = evidence.scaled
    if evidence.pattern is not None:
        mix = mix / [1, unit_step(evidence.pattern)[1] ** 2]  # a vague vote needs more edges
        scores = spread_labels(evidence.patterned_edges, seeds, evidence.pattern)
    numbers = evidence.component_of
    labelled = np.bincount(numbers[seeds.positions], minlength=numbers.max() + 1) > 0
    components = Components(numbers if labelled[1:].all() else numbers * labelled[numbers])
    model = ClassModel(seeds, components, strengths * (components.numbers > 0))
    return model, *model.start(without_drift(scores, seeds, components), mix)
