"""Each node's probability of each class: the partition's belief, allowing for its misfit m.

    P(class)  is proportional to  ((1 - m/2) belief + m/2 softmax(hints)) ** sharpness

The log-sharpness has a normal prior whose spread is proportional to m, and is inferred from labels
that are held out. At m = 0 this is the partition's own posterior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from rocs_ppl.propagation.class_model import label_likelihood, to_one
from rocs_ppl.propagation.fitting import held_out_beliefs
from rocs_ppl.propagation.folds import held_out_folds, solve_folds
from rocs_ppl.propagation.naming import averaged_over_swaps
from rocs_ppl.propagation.posterior import Posterior
from rocs_ppl.propagation.solvers import Solver

_PRIOR_SPREAD = 0.7
_DEVIATIONS = np.linspace(-5, 5, 81)
_NEGLIGIBLE = 0.02  # the prior then holds the sharpness within about 1% of 1, so folds are spared


@dataclass(frozen=True)
class Calibration:
    """A fitted partition, and the `solver` and `gamma` to run on folds of its labels."""

    posterior: Posterior
    solver: Solver
    gamma: float

    @property
    def misfit(self) -> float:
        return self.posterior.parameters.misfit

    @cached_property
    def ranking(self) -> np.ndarray:
        """The probabilities before they are sharpened, shaped (classes, nodes)."""
        return self._mixed(averaged_over_swaps(self.posterior), self.posterior.model.hints)

    def probabilities(self) -> np.ndarray:
        """Return each node's probability of each class. This may solve again on folds."""
        return to_one(self.ranking**self._sharpness)

    def of_labelled(self) -> np.ndarray:
        """Return the probabilities of the labelled nodes, whose labels may be wrong.

        Under misfit a wrong label can win over its neighbours, and shows only when it is held out.
        """
        seeds, wrong_rate = self.posterior.model.seeds, self.posterior.parameters.wrong_rate
        own = label_likelihood(seeds.distributions.T, wrong_rate)
        from_afar = to_one(self._held_out[1] ** self._sharpness * own)
        in_place = averaged_over_swaps(self.posterior)[:, seeds.positions]
        return (1 - self.misfit) * to_one(in_place) + self.misfit * from_afar

    def _mixed(self, beliefs: np.ndarray, hints: np.ndarray) -> np.ndarray:
        kept = self._trust * beliefs
        return kept + (1 - kept.sum(axis=0)).clip(min=0) * to_one(np.exp(hints))

    @cached_property
    def _trust(self) -> np.ndarray:
        """The chance that a node has its group's class. A group without a label has no class."""
        seeds = self.posterior.model.seeds
        right = seeds.distributions.T * self.posterior.beliefs[:, seeds.positions]
        named = 1 - (1 - right).prod(axis=1, keepdims=True)
        return (1 - self.misfit / 2) * named

    @cached_property
    def _held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Which labels were held out and still reached, and each one's `ranking` without it."""
        posterior, seeds = self.posterior, self.posterior.model.seeds
        held = np.zeros(len(seeds), dtype=bool)
        cavity = np.exp(posterior.without_own_label)
        ranking = self._mixed(cavity, np.zeros_like(cavity))
        if self.misfit < _NEGLIGIBLE:
            return held, ranking
        folds = held_out_folds(seeds)
        for solution, _, numbers in solve_folds(self.solver, np.array([self.gamma]), folds):
            for problem, fold in enumerate(folds[numbers]):
                scores = solution.scores(self.solver.num_nodes, problem)
                held[fold], *tables = held_out_beliefs(posterior, fold, scores)
                ranking[:, fold & held] = self._mixed(*tables)[:, held[fold]]
        return held, ranking

    @cached_property
    def _sharpness(self) -> float:
        """The posterior mean, on a log scale."""
        posterior, (held, ranking) = self.posterior, self._held_out
        logs = self.misfit * _PRIOR_SPREAD * _DEVIATIONS
        predicted = to_one(ranking[:, held, None] ** np.exp(logs))
        # Misfit accounts for its share of the labels that clash with their neighbours.
        wrong_rate = (1 - self.misfit) * posterior.parameters.wrong_rate
        named = label_likelihood(predicted, wrong_rate).clip(min=1e-30)
        fit = np.einsum("nc,cns->s", posterior.model.seeds.distributions[held], np.log(named))
        return float(np.exp(special.softmax(fit - np.square(_DEVIATIONS) / 2) @ logs))
