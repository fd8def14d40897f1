"""What weighs the evidence: neural networks and boosted trees, which err in different places.

Both are plain arrays. scikit-learn's trees can be saved only by pickle, and its networks take
Ctrl-C for the end of training.
"""

from typing import NamedTuple

import numpy as np

from rocs_ppl.stacking.folds import Examples
from rocs_ppl.stacking.nets import Nets
from rocs_ppl.stacking.trees import Trees

_TREES_SHARE = 0.35


class Learner(NamedTuple):
    nets: Nets
    trees: Trees

    @classmethod
    def fit(cls, examples: Examples, num_links: int, rng: np.random.Generator) -> Learner:
        """Examples repeat, so the number of distinct links sets the effort and the penalties."""
        trees = Trees.fit(examples.table, examples.labels, num_links, rng)
        return cls(Nets.fit(examples, num_links, rng), trees)

    def log_odds(self, table: np.ndarray) -> np.ndarray:
        """Of a link among drawn pairs."""
        smooth = self.nets.log_odds(table)
        return smooth + _TREES_SHARE * (self.trees.log_odds(table) - smooth)
