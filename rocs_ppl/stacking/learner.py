"""A few small neural networks that weigh the evidence, held as plain arrays.

scikit-learn's takes Ctrl-C for the end of training, and its trees can be saved only by pickle.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

_MEMBERS, _UNITS, _BATCH = 5, 40, 256
_LEAST_STEPS, _MOST_STEPS, _STEP_SIZE = 300, 1500, 0.02
_DECAY, _DIRECT_DECAY = 0.7, 0.07
_LINEAR_BELOW = 0.2


class Learner(NamedTuple):
    """Each member has one hidden layer beside a linear model, and the result is their mean."""

    scales: np.ndarray
    """By column, the value beyond which `squash` is logarithmic."""
    ranges: np.ndarray
    """By column, the least, greatest, mean and spread of the squashed training values."""
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(
        cls, table: np.ndarray, labels: np.ndarray, num_links: int, rng: np.random.Generator
    ) -> "Learner":
        """Learn the log-odds of the labels. Examples repeat, so ``num_links`` sets the penalty."""
        sizes = (abs(column[column != 0]) for column in table.T)
        scales = np.array([np.quantile(x, _LINEAR_BELOW) if len(x) else 1 for x in sizes], "f4")
        scales = np.maximum(scales, 1e-9 * abs(table).max(axis=0))
        values = np.arcsinh(table / scales)
        ranges = np.array([values.min(0), values.max(0), values.mean(0), values.std(0) + 0.01])
        width = table.shape[1]
        weights = [
            rng.normal(0, 0.5 / np.sqrt(width), (_MEMBERS, width, _UNITS)),
            np.zeros((_MEMBERS, 1, _UNITS)),
            rng.normal(0, 0.5 / np.sqrt(_UNITS), (_MEMBERS, _UNITS, 1)),
            np.zeros((_MEMBERS, width, 1)),
            np.full((_MEMBERS, 1, 1), np.log((labels.sum() + 1) / ((~labels).sum() + 1))),
        ]
        learner = cls(scales, ranges, *(each.astype(np.float32) for each in weights))
        learner._train(learner._inputs(table), labels.astype(np.float32), num_links, rng)
        return learner

    def squash(self, table: np.ndarray) -> np.ndarray:
        return np.arcsinh(table / self.scales)

    def unsquash(self, values: np.ndarray) -> np.ndarray:
        return np.sinh(values) * self.scales

    def log_odds(self, table: np.ndarray) -> np.ndarray:
        # In double precision, so that a pair's result does not depend on its batch.
        return self._forward(self._inputs(table).astype(float))[1].mean(axis=0)[:, 0]

    def _inputs(self, table: np.ndarray) -> np.ndarray:
        least, greatest, mean, spread = self.ranges
        return (self.squash(table).clip(least, greatest) - mean) / spread

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        units = np.maximum(inputs @ self.hidden + self.hidden_bias, 0)
        return units, units @ self.output + inputs @ self.direct + self.bias

    def _train(
        self, inputs: np.ndarray, labels: np.ndarray, num_links: int, rng: np.random.Generator
    ) -> None:
        """Adam on the penalised log-loss, in place, with a step size that falls to zero."""
        weights, num_steps = self[2:], int(np.clip(num_links, _LEAST_STEPS, _MOST_STEPS))
        decays = [x / max(num_links, 1) for x in (_DECAY, 0, _DECAY, _DIRECT_DECAY, 0)]
        means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
        for step in range(1, num_steps + 1):
            chosen = rng.integers(len(inputs), size=(_MEMBERS, _BATCH))
            batch = inputs[chosen]
            units, log_odds = self._forward(batch)
            errors = (expit(log_odds) - labels[chosen][..., None]) / _BATCH
            back = errors * self.output.mT * (units > 0)
            gradients = (
                batch.mT @ back,
                back.sum(axis=1, keepdims=True),
                units.mT @ errors,
                batch.mT @ errors,
                errors.sum(axis=1, keepdims=True),
            )
            size = _STEP_SIZE * min(step / 20, 1) * (1 - step / num_steps) * (1 - 0.99**step) ** 0.5
            for weight, gradient, mean, square, decay in zip(
                weights, gradients, means, squares, decays, strict=True
            ):
                gradient += decay * weight
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                weight -= size * mean / (np.sqrt(square) + 1e-8)
                weight[abs(weight) < 1e-12] = 0  # denormal numbers slow every product
