"""Fair settings and calibrated probabilities for a baseline, from its training network alone."""

import dataclasses
import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from rocs_ppl.data.network import Network
from rocs_ppl.studies.holdouts import Holdout, RandomPairs, Split
from rocs_ppl.studies.runs import Run, derive_seed, options_for

_ENOUGH_LINKS = 150
_MAX_SPLITS = 8


@dataclass(frozen=True, eq=False)
class TunedFit:
    """The winning ``method``, its ``inner`` fit to the training network, and its calibration."""

    method: Any
    inner: Any
    calibration: IsotonicRegression

    def predict(self, pairs: Iterable[tuple[Hashable, Hashable]]) -> np.ndarray:
        """Return link probabilities, in the order of the inner fit's scores."""
        scores = self.inner.predict(pairs)
        # The calibration is flat in stretches, where a trace of the rank keeps the order.
        return self.calibration.predict(scores) + 1e-9 * rankdata(scores) / len(scores)


@dataclass(frozen=True)
class Tuned:
    """A method whose settings are chosen, and scores calibrated, on pairs hidden from training.

    Parameters
    ----------
    method
        Any method. It must be a dataclass if there are settings to choose.
    grid : mapping, optional
        Candidate values for fields of the method. By default, the method's own ``grid(network)``
        if it has one. The combination with the best validation AUC is fitted to all training data.
    holdout : Holdout
        How to hide validation pairs. It should resemble the study's own hold-out.
    """

    method: Any
    grid: Mapping[str, Sequence[Any]] | None = None
    holdout: Holdout = field(default_factory=RandomPairs)

    def fit(self, network: Network, seed: int = 0) -> TunedFit:
        """Choose, calibrate and fit."""
        splits = self._validation_splits(network, seed)
        labels = np.concatenate([split.labels for split in splits])
        if labels.all() or not labels.any():
            raise ValueError("The network is too small to validate on both links and non-links.")
        options = options_for(self.method, seed)
        problems = [(split.train, split.pairs) for split in splits]
        candidates = self._candidates(network)
        scores = [
            np.concatenate(
                [Run(method, *problem, options).execute().scores for problem in problems]
            )
            for method in candidates
        ]
        weights = np.concatenate(
            [np.ones(len(x.labels)) if x.weights is None else x.weights for x in splits]
        )
        best = int(np.argmax([roc_auc_score(labels, x, sample_weight=weights) for x in scores]))
        # No validation set can show a probability rarer than one of its pairs.
        margin = max(0.5 / weights.sum(), 1e-8)
        calibration = IsotonicRegression(y_min=margin, y_max=1 - margin, out_of_bounds="clip")
        calibration.fit(scores[best], labels, weights)
        return TunedFit(candidates[best], candidates[best].fit(network, **options), calibration)

    def _validation_splits(self, network: Network, seed: int) -> list[Split]:
        splits: list[Split] = []
        while len(splits) < _MAX_SPLITS and sum(s.labels.sum() for s in splits) < _ENOUGH_LINKS:
            splits.append(self.holdout.splits(network, derive_seed(seed, len(splits)))[0])
        return splits

    def _candidates(self, network: Network) -> list[Any]:
        grid = self.grid
        if grid is None and hasattr(self.method, "grid"):
            grid = self.method.grid(network)
        if not grid:
            return [self.method]
        return [
            dataclasses.replace(self.method, **dict(zip(grid, values, strict=True)))
            for values in itertools.product(*grid.values())
        ]
