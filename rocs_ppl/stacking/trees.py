"""Boosted trees that ask one question at each depth, held as plain arrays."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

_LEAST_TREES, _MOST_TREES, _DEPTH, _BINS = 120, 300, 6, 32
_LEAST_ROWS, _MOST_ROWS, _COLUMN_SHARE = 1500, 8000, 0.25
_STEP_SIZE, _PENALTY, _LEAF_PENALTY = 0.1, 2.0, 10.0


class Trees(NamedTuple):
    """By tree: the column and the threshold of each question, and the value of each leaf."""

    columns: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray

    @classmethod
    def fit(
        cls, table: np.ndarray, labels: np.ndarray, num_links: int, rng: np.random.Generator
    ) -> Trees:
        """Learn the log-odds of the labels by Newton steps, each on a sample of the table."""
        # Cuts crowd towards the extremes, where the top of the list is decided.
        cuts = np.quantile(table, expit(np.linspace(-4, 4, _BINS - 1)), axis=0, method="lower").T
        bins = np.array(list(map(np.searchsorted, cuts, table.T, strict=True)), np.uint8)
        start = np.log((labels.sum() + 1) / ((~labels).sum() + 1))
        log_odds = np.full(len(labels), start)
        trees: list[tuple] = []
        for _ in range(np.clip(num_links // 4, _LEAST_TREES, _MOST_TREES)):
            errors = labels - (chances := expit(log_odds))
            curvatures = chances * (1 - chances)
            rows = rng.integers(len(labels), size=np.clip(8 * num_links, _LEAST_ROWS, _MOST_ROWS))
            offered = rng.choice(len(bins), int(_COLUMN_SHARE * len(bins)), replace=False)
            picks, places = _questions(bins[offered][:, rows], errors[rows], curvatures[rows])
            columns = offered[picks]
            leaf = _leaf(bins[columns] > places[:, None])
            pull, weight = (np.bincount(leaf, x, 1 << _DEPTH) for x in (errors, curvatures))
            values = _STEP_SIZE * pull / (weight + _LEAF_PENALTY)
            log_odds += values[leaf]
            trees.append((columns, cuts[columns, places], values + start * (not trees)))
        return cls(*map(np.array, zip(*trees, strict=True)))

    def log_odds(self, table: np.ndarray) -> np.ndarray:
        by_column, total = np.ascontiguousarray(table.T), np.zeros(len(table))
        for columns, thresholds, values in zip(*self, strict=True):
            total += values[_leaf(by_column[columns] > thresholds[:, None])]
        return total


def _leaf(answers: np.ndarray) -> np.ndarray:
    return (answers * (1 << np.arange(len(answers), dtype=np.uint8))[:, None]).sum(0, np.uint8)


def _questions(bins: np.ndarray, errors: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    """The columns, and the bins to cut after, that lower the loss most, one depth at a time."""
    cells = bins + _BINS * np.arange(len(bins))[:, None]
    questions, size = [], _BINS * len(bins)
    terms = [np.tile(x, len(bins)) for x in (errors, curvatures)]
    for depth in range(_DEPTH):
        pull, weight = (
            np.bincount(cells.ravel(), x, size << depth).reshape(-1, len(bins), _BINS).cumsum(2)
            for x in terms
        )
        gains = pull**2 / (weight + _PENALTY)
        gains += (pull[..., -1:] - pull) ** 2 / (weight[..., -1:] - weight + _PENALTY)
        column, place = divmod(gains[..., :-1].sum(0).argmax(), _BINS - 1)
        cells += (size << depth) * (bins[column] > place)
        questions.append((column, place))
    return np.transpose(questions)
