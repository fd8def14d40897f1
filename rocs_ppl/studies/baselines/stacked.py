"""`LinkPredictor` without its ROCS part."""

from dataclasses import dataclass

import numpy as np

from rocs_ppl.arguments import check_fraction
from rocs_ppl.data.network import Network
from rocs_ppl.stacking.chances import Chances
from rocs_ppl.stacking.stack import Stack
from rocs_ppl.studies.baselines.fits import Scorer


@dataclass(frozen=True)
class StackedPaths:
    """Predicts as ``LinkPredictor(undiscovered, rocs=False)`` does, in seconds and without JAX."""

    undiscovered: float = 0.1

    def __post_init__(self) -> None:
        check_fraction("undiscovered", self.undiscovered)

    def fit(self, network: Network, seed: int = 0) -> Scorer:
        """Return a scorer of link probabilities."""
        stack = Stack(network, seed)
        chances = Chances.of(stack, stack.log_odds, self.undiscovered)

        def score(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            return chances.at(stack.graph, rows, columns, stack.log_odds(rows, columns))

        return Scorer(network, score, is_probability=True)
