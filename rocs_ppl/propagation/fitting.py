"""Fitting `class_model`: belief propagation from the scores, with steps of the parameters."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocs_ppl.propagation.class_model import ClassModel, Parameters
from rocs_ppl.propagation.compatibility import spread_labels, unit_step
from rocs_ppl.propagation.components import Components
from rocs_ppl.propagation.drift import without_drift
from rocs_ppl.propagation.layout import owned_by
from rocs_ppl.propagation.misfit import misfit_of
from rocs_ppl.propagation.posterior import Evidence, Posterior
from rocs_ppl.propagation.seeds import Seeds

_MAX_SWEEPS = 30
_TOLERANCE = 0.005
_SAMPLED_NODES = 2_000
_LITTLE_REVISED = 0.1
_FAINT_SLOPE = 0.2
_SWEEPS_ON_LABELLED_DEGREES = 3
_UNDAMPED_SWEEPS, _DAMPING = 5, (0.25, 0.8)
_UNDONE, _SWINGING_DAMPING = 0.7, 0.6
_MISFIT_SWEEPS = (2, 6, 14)  # and the last: an estimate costs several sweeps of a small graph


def fit_classes(
    evidence: Evidence, seeds: Seeds, scores: Any, misfit: float | None = None
) -> Posterior:
    """Fit the model to some of the labels, from the `scores` that a method made of them.

    The methods know nothing of a pattern, so with one the `scores` are not read. The `misfit` is
    inferred unless it is given.
    """
    model, beliefs, parameters = _start(evidence, seeds, scores, misfit or 0)
    messages, components = evidence.messages(seeds), model.components
    last_change, damping, climbing, samples = 0.0, 0.0, True, []
    for sweeps in range(1, _MAX_SWEEPS + 1):
        if sweeps > _UNDAMPED_SWEEPS:
            damping = max(damping, np.clip(last_change, *_DAMPING))
        from_edges = messages.sweep(beliefs, parameters.coupling, damping)
        before, (beliefs, logs) = beliefs, model.posterior(from_edges, parameters)
        weights, slopes = messages.slopes(beliefs)
        likelihood = -np.log1p(-slopes).sum() / max(len(slopes), 1)
        samples.append(beliefs[:, :: len(beliefs.T) // _SAMPLED_NODES + 1].copy())
        revised = float(np.mean(samples[0].argmax(axis=0) != samples[-1].argmax(axis=0)))
        fitted = Posterior(evidence, model, parameters, beliefs, logs, likelihood, revised)

        change = components.sums(abs(beliefs - before)).sum() / 2 / components.sizes.sum()
        # If the changes go on shrinking at this rate, they add up to less than the tolerance.
        settled = change < 4 * _TOLERANCE and change**2 <= _TOLERANCE * (last_change - change)
        done = sweeps == _MAX_SWEEPS or (settled and not climbing)
        if misfit is None and (done or sweeps in _MISFIT_SWEEPS):
            parameters = parameters._replace(misfit=misfit_of(fitted))
        if done:
            break
        if _swings(samples):  # which would pass for strong edges, and send the shares astray
            damping, last_change = max(damping, _SWINGING_DAMPING), change
            continue
        improved = model.improved(parameters, beliefs, weights, slopes)
        if sweeps < _SWEEPS_ON_LABELLED_DEGREES:  # rough beliefs would blur the classes' degrees
            improved = improved._replace(mean_degrees=parameters.mean_degrees)
        # While the beliefs are faint, they may pause although the odds still have far to climb.
        faint = np.abs(slopes).sum() < _FAINT_SLOPE * len(slopes)
        climbing = faint and (improved.coupling.odds > 1.05 * parameters.coupling.odds).any()
        parameters, last_change = improved, change
    return replace(fitted, parameters=parameters)


def _swings(beliefs: list[np.ndarray]) -> bool:
    """Whether the last sweep undid the one before, as where two sides link mostly across."""
    if len(beliefs) < 3:
        return False
    earlier, later = np.diff(beliefs[-3:], axis=0)
    return bool(np.vdot(earlier, later) < -_UNDONE * np.vdot(earlier, earlier))


def held_out_beliefs(
    posterior: Posterior, held: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit again without the labels in the mask `held`, from the `scores` that the others gave.

    Returns whether a label still reaches each of their nodes, its beliefs, and its hints. On a
    large graph whose first sweep settled most nodes, a sweep of just these stands in for the fit.
    """
    evidence, seeds, whole = posterior.evidence, posterior.model.seeds, posterior.parameters
    kept, nodes = seeds.select(~held), seeds.positions[held]
    if evidence.layout.is_large and posterior.revised < _LITTLE_REVISED:
        model, beliefs, parameters = _start(evidence, kept, scores, whole.misfit)
        layout = owned_by(evidence.layout, seeds.select(held).mask(len(evidence.component_of)))
        coupling = parameters.coupling._replace(odds=whole.coupling.odds)
        from_edges = replace(evidence, layout=layout).messages(kept).sweep(beliefs, coupling)
        beliefs = model.posterior(from_edges, parameters)[0]
    else:
        fitted = fit_classes(evidence, kept, scores, whole.misfit)
        model, beliefs = fitted.model, fitted.beliefs
    return model.components.numbers[nodes] > 0, beliefs[:, nodes], model.hints[:, nodes]


def _start(
    evidence: Evidence, seeds: Seeds, scores: Any, misfit: float
) -> tuple[ClassModel, np.ndarray, Parameters]:
    mix, strengths = evidence.scaled
    if evidence.pattern is not None:
        mix = mix / [1, unit_step(evidence.pattern)[1] ** 2]  # a vague vote needs more edges
        scores = spread_labels(evidence.patterned_edges, seeds, evidence.pattern)
    numbers = evidence.component_of
    labelled = np.bincount(numbers[seeds.positions], minlength=numbers.max() + 1) > 0
    components = Components(numbers if labelled[1:].all() else numbers * labelled[numbers])
    hints = without_drift(scores, seeds, components)
    model = ClassModel(seeds, components, strengths * (components.numbers > 0), hints)
    return model, *model.start(mix, misfit)
