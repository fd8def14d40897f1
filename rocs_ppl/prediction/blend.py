"""The stack's log-odds, moved part of the way towards those of ROCS."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logit

from rocs_ppl.posterior.fit import Fit
from rocs_ppl.stacking.folds import Examples
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.learner import Learner
from rocs_ppl.stacking.stack import Stack

# A small network hides too few links to find the weight without a prior.
_USUAL_WEIGHT, _WEIGHT_SPREAD = 0.3, 0.15
# ROCS does not see paths, so its doubt of a pair counts only this far.
_MOST_DOUBT = 1.0


class Blend(NamedTuple):
    stack: Stack
    rocs: Fit | None = None
    weight: float = 0.0

    def log_odds(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.moved(rows, columns, self.stack.log_odds(rows, columns))

    def moved(self, rows: np.ndarray, columns: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        """The log-odds of pairs that the stack has scored."""
        if self.rocs is None or not self.weight:
            return stacked
        return stacked + self.weight * _gaps(self.stack.graph, self.rocs, rows, columns, stacked)


def has_say(graph: Graph, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where ROCS counts: between nodes with links, since it takes a lack of any at face value."""
    linked = np.minimum(graph.degrees[rows], graph.degrees[columns + graph.offset]) > 0
    return linked & ~graph.has_new_end(rows, columns)


def learn_weight(graph: Graph, rocs: Fit, learner: Learner, trial: Examples) -> float:
    """The weight that best tells a fold's hidden links from its non-links."""
    own = learner.log_odds(trial.table)
    gaps = _gaps(graph, rocs, trial.rows, trial.columns, own + trial.offsets)
    signs = np.where(trial.labels, -1, 1)

    def loss(values: np.ndarray) -> float:
        weight, shift = values
        penalty = ((weight - _USUAL_WEIGHT) / _WEIGHT_SPREAD) ** 2 + shift**2
        return np.logaddexp(0, signs * (own + weight * gaps + shift)).sum() + penalty / 2

    return float(minimize(loss, [_USUAL_WEIGHT, 0], bounds=[(0, 1), (None, None)]).x[0])


def _gaps(
    graph: Graph, rocs: Fit, rows: np.ndarray, columns: np.ndarray, stacked: np.ndarray
) -> np.ndarray:
    gaps, heard = np.zeros(len(rows)), has_say(graph, rows, columns)
    sides = graph.network.rows.index[rows[heard]], graph.network.columns.index[columns[heard]]
    chances = rocs.predict(pd.DataFrame(dict(enumerate(sides))))
    gaps[heard] = np.maximum(logit(np.minimum(chances, 0.999)) - stacked[heard], -_MOST_DOUBT)
    return gaps
