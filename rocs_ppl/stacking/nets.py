"""A few small neural networks, each with one hidden layer beside a linear model."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rocs_ppl.stacking.folds import Examples

_MEMBERS, _UNITS, _BATCH = 5, 40, 256
_LEAST_STEPS, _MOST_STEPS, _STEP_SIZE = 400, 2500, 0.02
_DECAY, _DIRECT_DECAY = 0.35, 0.1
# Some non-links are undiscovered links. Observed odds are taken to level off here, so that the
# likeliest of those do not teach the networks to doubt the strongest evidence.
_MOST_ODDS = 9.0
_LINEAR_BELOW = 0.2


class Nets(NamedTuple):
    """The weights have an axis for the members, whose mean is the result."""

    scales: np.ndarray
    """By column, the value beyond which the inputs are its logarithm."""
    ranges: np.ndarray
    """By column, the least, greatest, mean and spread of the training values so scaled."""
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, num_links: int, rng: np.random.Generator) -> Nets:
        """Learn the log-odds of the labels."""
        table, labels = examples.table, examples.labels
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
        nets = cls(scales, ranges, *(each.astype(np.float32) for each in weights))
        nets._train(examples, num_links, rng)
        return nets

    def between(self, start: np.ndarray, goal: np.ndarray, progress: np.ndarray) -> np.ndarray:
        """Rows that are each part of the way from one row to another, on the networks' scale."""
        first, last = np.arcsinh(np.array([start, goal]) / self.scales)
        rows = np.sinh(first + progress * (last - first)) * self.scales
        # The ends must be exact, since a tree may cut just there.
        return np.select([(progress == 1) | (start == goal), progress == 0], [goal, start], rows)

    def log_odds(self, table: np.ndarray) -> np.ndarray:
        # In double precision, so that a pair's result does not depend on its batch.
        return self._forward(self._inputs(table).astype(float))[1].mean(axis=0)[:, 0]

    def _inputs(self, table: np.ndarray) -> np.ndarray:
        least, greatest, mean, spread = self.ranges
        return (np.arcsinh(table / self.scales).clip(least, greatest) - mean) / spread

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        units = np.maximum(inputs @ self.hidden + self.hidden_bias, 0)
        return units, units @ self.output + inputs @ self.direct + self.bias

    def _train(self, examples: Examples, num_links: int, rng: np.random.Generator) -> None:
        """Adam on the penalised log-loss, in place, with a step size that falls to zero."""
        inputs, labels = self._inputs(examples.table), examples.labels[:, None]
        offsets = (examples.offsets - np.log(_MOST_ODDS)).astype(np.float32)[:, None]
        weights, num_steps = self[2:], int(np.clip(2 * num_links, _LEAST_STEPS, _MOST_STEPS))
        decays = [x / max(num_links, 1) for x in (_DECAY, 0, _DECAY, _DIRECT_DECAY, 0)]
        means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
        for step in range(1, num_steps + 1):
            chosen = rng.integers(len(inputs), size=(_MEMBERS, _BATCH))
            batch = inputs[chosen]
            units, log_odds = self._forward(batch)
            levelling = np.logaddexp(np.float32(0), log_odds + offsets[chosen])
            errors = (expit(log_odds - levelling) - labels[chosen]) * np.exp(-levelling) / _BATCH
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
