"""Scores of predictions on held-out pairs."""

import numpy as np
import pandas as pd
from scipy.special import digamma
from sklearn import metrics

PROBABILITY_METRICS = ("error_rate", "log_loss", "brier")
METRICS = ("auc", "average_precision", "precision_at_k", "hits_at_k", "mrr", *PROBABILITY_METRICS)
VALUE_METRICS = {"count": "rank_correlation", "sign": "sign_auc"}
_HITS = 10


def link_metrics(
    labels: np.ndarray,
    scores: np.ndarray,
    *,
    k: int | None = None,
    is_probability: bool = True,
    weights: np.ndarray | None = None,
    ends: np.ndarray | None = None,
) -> dict[str, float]:
    """Score predictions against the hidden truth.

    Parameters
    ----------
    labels : numpy.ndarray
        Whether each test pair is a link.
    scores : numpy.ndarray
        The predictions: higher means likelier.
    k : int, optional
        How many top pairs ``precision_at_k`` and ``hits_at_k`` look at. By default, the number of
        test links and 10.
    is_probability : bool
        False for scores that only rank, even if they happen to lie between 0 and 1.
    weights : numpy.ndarray, optional
        How many pairs each stands for.
    ends : numpy.ndarray, optional
        Shape (2, pairs): each pair's two nodes, as numbers. A link is then ranked twice, among the
        non-links of each of its nodes, and otherwise once among all.

    Returns
    -------
    dict
        ``auc``, ``average_precision``, ``precision_at_k``, ``hits_at_k`` (the share of links that
        rank k-th or better), ``mrr`` (their mean reciprocal rank), ``error_rate`` (0-1 error at
        one half), ``log_loss`` and ``brier``. The first five are NaN unless both links and
        non-links occur, and the last three are NaN unless the scores are probabilities.
    """
    labels, scores = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, dtype=float)
    result, weighted = dict.fromkeys(METRICS, np.nan), {"sample_weight": weights}
    if labels.any() and not labels.all():
        result["auc"] = metrics.roc_auc_score(labels, scores, **weighted)
        result["average_precision"] = metrics.average_precision_score(labels, scores, **weighted)
        result["precision_at_k"] = precision_at_k(labels, scores, k or int(labels.sum()), weights)
        lists = np.zeros((1, len(labels)), int) if ends is None else np.asarray(ends)
        above, tied = _rivals(labels, scores, weights, lists)
        if len(above):  # both are means over the ways to break ties
            result["hits_at_k"] = np.mean(np.clip(((k or _HITS) - above) / (tied + 1), 0, 1))
            result["mrr"] = np.mean((digamma(above + tied + 2) - digamma(above + 1)) / (tied + 1))
    if is_probability and scores.min() >= 0 and scores.max() <= 1:
        result["error_rate"] = metrics.zero_one_loss(labels, scores > 0.5, **weighted)
        result["log_loss"] = metrics.log_loss(labels, scores, labels=[False, True], **weighted)
        result["brier"] = metrics.mean_squared_error(labels, scores, **weighted)
    return {name: float(value) for name, value in result.items()}


def value_metric(outcome: str, values: np.ndarray, means: np.ndarray | None) -> float:
    """Spearman's correlation over all pairs' counts, or the AUC of the links' signs."""
    is_scored = (values != 0) | (outcome == "count")
    if means is None or len(np.unique(values[is_scored])) < 2:
        return np.nan
    if outcome == "sign":
        return float(metrics.roc_auc_score(values[is_scored], means[is_scored]))
    return float(pd.DataFrame([values, means]).T.corr("spearman").iloc[0, 1])


def precision_at_k(labels: np.ndarray, scores: np.ndarray, k: int, weights: np.ndarray) -> float:
    """Return the share of links among the ``k`` best pairs, averaged over ways to break ties."""
    levels = np.unique(-scores, return_inverse=True)[1]
    pairs, links = (np.cumsum([0, *np.bincount(levels, x)]) for x in (weights, weights * labels))
    return float(np.interp(k, pairs, links) / min(k, pairs[-1]))


def _rivals(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray, lists: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each link in each list that has non-links: how many score higher, and how many alike."""
    levels = np.unique(-scores, return_inverse=True)[1]
    starts = lists.astype(np.int64) * len(scores)
    keys = starts + levels
    order = np.argsort(rivals := keys[:, ~labels].ravel())
    running = np.cumsum(np.append(0, np.tile(weights[~labels], len(lists))[order]))
    own, first = keys[:, labels].ravel(), starts[:, labels].ravel()
    start, level, after, stop = running[
        np.searchsorted(rivals[order], [first, own, own + 1, first + len(scores)])
    ]
    return (level - start)[stop > start], (after - level)[stop > start]
