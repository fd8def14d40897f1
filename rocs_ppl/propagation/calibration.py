"""Probabilities from a fitted model: its own beliefs, or a correction where it does not hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from rocs_ppl.propagation.adequacy import is_adequate
from rocs_ppl.propagation.class_model import label_likelihood
from rocs_ppl.propagation.fitting import Posterior, fit_classes
from rocs_ppl.propagation.folds import held_out_folds, solve_folds
from rocs_ppl.propagation.naming import averaged_over_swaps
from rocs_ppl.propagation.solvers import Solver

_SHARPNESS = np.geomspace(0.1, 30, 60)
# A log-normal prior, which is all there is to go on with one label a class.
_PRIOR_CENTRE = 4.5
_PRIOR_SPREAD = 0.6
# The leads at which a belief and a hint count half, and the weight of the labels' class shares.
_BELIEF_LEAD = 5.0
_HINT_LEAD = 2.0
_SHARE_WEIGHT = 0.1


@dataclass(frozen=True)
class Beliefs:
    """The posterior, as it stands."""

    posterior: Posterior

    @cached_property
    def ranking(self) -> np.ndarray:
        """A table, shaped (classes, nodes), that orders each node's classes."""
        return averaged_over_swaps(self.posterior)

    def probabilities(self) -> np.ndarray:
        """Return each node's probability of each class."""
        return self.ranking / self.ranking.sum(axis=0)

    def of_labelled(self) -> np.ndarray:
        """Return the probabilities of the labelled nodes, whose labels may be wrong."""
        return self.probabilities()[:, self.posterior.model.seeds.positions]


@dataclass(frozen=True)
class Tempered:
    """A softmax of beliefs and scores, whose sharpness is fitted to held-out labels.

    Where a node's edges are not independent, the beliefs count the same evidence many times, and
    are as sure far from every label as beside one. The scores know the difference.
    """

    posterior: Posterior
    solver: Solver
    gamma: float

    @cached_property
    def ranking(self) -> np.ndarray:
        """As for `Beliefs`."""
        return _support(self.posterior, self.posterior.log_beliefs, self.posterior.hints)

    def probabilities(self) -> np.ndarray:
        """As for `Beliefs`. This fits the model again on folds of the labels."""
        return special.softmax(self._sharpness * self.ranking, axis=0)

    def of_labelled(self) -> np.ndarray:
        """As for `Beliefs`."""
        posterior, (held, support) = self.posterior, self._held_out
        unheld = _support(posterior, posterior.without_own_label, np.zeros_like(support))
        logs = self._sharpness * np.where(held, support, unheld)
        own = label_likelihood(
            posterior.model.seeds.distributions.T, posterior.parameters.wrong_rate
        )
        return special.softmax(logs + np.log(own), axis=0)

    @cached_property
    def _held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Which labels were held out and still reached, and the support that they then had."""
        evidence, seeds = self.posterior.evidence, self.posterior.model.seeds
        folds = held_out_folds(seeds)
        held, support = np.zeros(len(seeds), dtype=bool), np.zeros(seeds.distributions.T.shape)
        for solution, _, numbers in solve_folds(self.solver, np.array([self.gamma]), folds):
            for problem, fold in enumerate(folds[numbers]):
                scores = solution.scores(self.solver.num_nodes, problem)
                fitted = fit_classes(evidence, seeds.select(~fold), scores)
                nodes = seeds.positions[fold]
                held[fold] = fitted.model.components.numbers[nodes] > 0
                logs, hints = fitted.log_beliefs[:, nodes], fitted.hints[:, nodes]
                support[:, fold] = _support(fitted, logs, hints)
        return held, support

    @cached_property
    def _sharpness(self) -> float:
        """The posterior mean, on a log scale."""
        held, support = self._held_out
        predicted = special.log_softmax(support[:, held, None] * _SHARPNESS, axis=0)
        log_weight = np.einsum(
            "nc,cns->s", self.posterior.model.seeds.distributions[held], predicted
        )
        log_weight -= np.square(np.log(_SHARPNESS / _PRIOR_CENTRE) / _PRIOR_SPREAD) / 2
        return float(np.exp(special.softmax(log_weight) @ np.log(_SHARPNESS)))


def calibrated(posterior: Posterior, solver: Solver, gamma: float) -> Beliefs | Tempered:
    """Choose how to read a posterior. The `solver` and `gamma` are those to run on folds."""
    trusted = solver.reads_edges_only and is_adequate(posterior)
    return Beliefs(posterior) if trusted else Tempered(posterior, solver, gamma)


def _support(posterior: Posterior, log_beliefs: np.ndarray, hints: np.ndarray) -> np.ndarray:
    def saturated(logs: np.ndarray, lead: float) -> np.ndarray:
        behind = logs.max(axis=0) - logs.astype(float)
        return -behind / (behind + lead)

    prior = _SHARE_WEIGHT * np.log(posterior.model.seeds.distributions.sum(axis=0) + 1)
    return (saturated(log_beliefs, _BELIEF_LEAD) + saturated(hints, _HINT_LEAD)) / 2 + prior[
        :, None
    ]
