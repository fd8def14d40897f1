"""Choosing gamma, the weight of the similar graph against the dissimilar one."""

import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl.exceptions import ConvergenceWarning
from rocs_ppl.propagation.assortativity import gamma_from_nac
from rocs_ppl.propagation.folds import held_out_folds, solve_folds
from rocs_ppl.propagation.graph import MixedGraph
from rocs_ppl.propagation.layout import entries_from
from rocs_ppl.propagation.seeds import Seeds
from rocs_ppl.propagation.solvers import Solver

GAMMAS = (0.0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.0)

# For "auto": the prior's spread in logit(gamma), and one held-out label's weight of evidence.
_PRIOR_SPREAD = 2.0
EVIDENCE_PER_LABEL = 2.0
# If dissimilar edges shun the labels: the prior's centre, and the AUC that "cv" counts as a tie.
_SHUNNED_CENTRE = -3.0
_SHUNNED_TIE = 0.01


class Choice(NamedTuple):
    """A gamma, a phrase that says how it was chosen, and any cross-validation curve."""

    gamma: float
    source: str
    curve: pd.Series | None = None


def choose_gamma(gamma: Any, graph: MixedGraph, for_cv: Solver, for_auto: Solver) -> Choice:
    """Resolve the `gamma` argument. The solvers are those that "cv" and "auto" should run."""
    grid = checked_grid(gamma)
    if isinstance(gamma, Real):
        return Choice(float(gamma), "given")
    if not isinstance(gamma, str):
        return _best(for_cv, grid, graph)
    if graph.num_dissimilar == 0:
        return Choice(1.0, "no dissimilar edges")
    if graph.num_similar == 0:
        return Choice(0.0, "no similar edges")
    if gamma == "cv":
        return _best(for_cv, grid, graph)
    seeds = for_auto.seeds
    if gamma == "nac" and (value := gamma_from_nac(graph, seeds.positions, seeds.codes)):
        return Choice(value, "from NAC")
    return _cautious(for_auto, grid[1:-1], graph)


def checked_grid(gamma: Any) -> np.ndarray:
    """Return the gammas that the argument allows."""
    if isinstance(gamma, str) and gamma in ("auto", "nac", "cv"):
        return np.array(GAMMAS)
    grid = np.atleast_1d(gamma)
    if grid.dtype.kind not in "iuf" or grid.size == 0 or not ((grid >= 0) & (grid <= 1)).all():
        raise ValueError(
            "`gamma` must be a number from 0 to 1, a list of such numbers, 'nac', 'cv' or 'auto', "
            f"not {gamma!r}."
        )
    return np.unique(grid).astype(float)


def _best(solver: Solver, grid: np.ndarray, graph: MixedGraph) -> Choice:
    """Take the best AUC. A tie goes to the most even mix, or if labels are shunned the lowest."""
    curve, _ = cross_validate(solver, grid)
    if curve is None:
        gamma = float(grid[abs(grid - 0.5).argmin()])
        warnings.warn(
            "Cross-validation needs two classes with at least two labels each. "
            f"Using gamma={gamma:g}.",
            stacklevel=5,
        )
        return Choice(gamma, "too few labels to cross-validate")
    shunned = _labels_are_shunned(graph, solver.seeds)
    best = grid[curve >= curve.max() - (_SHUNNED_TIE if shunned else 1e-12)]
    distance = np.where(best > 0, best, np.inf) if shunned else abs(best - 0.5)
    return Choice(float(best[distance.argmin()]), "by cross-validation", curve)


def _cautious(solver: Solver, grid: np.ndarray, graph: MixedGraph) -> Choice:
    """Average over the grid, so that gamma leaves its prior only as far as the labels justify."""
    curve, count = cross_validate(solver, grid)
    if curve is None:
        return Choice(0.5, "too few labels to cross-validate")
    logits = np.log(grid / (1 - grid))
    centre = _SHUNNED_CENTRE if _labels_are_shunned(graph, solver.seeds) else 0
    log_prior = -np.square((logits - centre) / _PRIOR_SPREAD) / 2
    log_weight = log_prior + EVIDENCE_PER_LABEL * count * curve.to_numpy()
    logit = np.average(logits, weights=np.exp(log_weight - log_weight.max()))
    return Choice(round(float(1 / (1 + np.exp(-logit))), 3), "by cautious cross-validation", curve)


def _labels_are_shunned(graph: MixedGraph, seeds: Seeds) -> bool:
    """Whether no dissimilar edge touches a label, although by chance several would.

    That is so when they were collected for unlabelled pairs only, as in section 4.1. Held-out
    labels then cannot show most of their worth, and cross-validation favours too high a gamma.
    """
    expected = 2 * graph.num_dissimilar * len(seeds) / len(graph.nodes)
    touching = entries_from(graph.layout, seeds.mask(len(graph.nodes))).weights < 0
    return expected >= 5 and not touching.any()


def cross_validate(solver: Solver, grid: np.ndarray) -> tuple[pd.Series | None, int]:
    """Return the AUC of the pooled out-of-fold scores at each gamma, and how many were pooled."""
    seeds = solver.seeds
    folds = held_out_folds(seeds)
    held = folds.any(axis=0)
    classes = np.unique(seeds.codes[held])
    if len(classes) < 2:
        return None, 0
    pooled = np.zeros((len(grid), len(seeds), len(seeds.classes) - 1))
    converged = True
    for solution, gammas, fold_numbers in solve_folds(solver, grid, folds):
        converged &= solution.converged
        x = solution.x[seeds.positions]
        # Each fold drifts its own way, so its scores are centred on those of its unlabelled nodes.
        used = ~folds[fold_numbers].T[:, :, None]
        problems = slice(len(gammas))
        total = solution.x.sum(axis=0, dtype=float)[problems] - (x[:, problems] * used).sum(axis=0)
        count = np.count_nonzero(solution.x, axis=0)[problems] - used.sum(axis=0)
        centred = np.where(x[:, problems] == 0, 0, x[:, problems] - total / count.clip(min=1))
        for problem, (gamma, fold) in enumerate(zip(gammas, fold_numbers, strict=True)):
            pooled[gamma, folds[fold]] = centred[folds[fold], problem]
    if not converged:
        warnings.warn(
            "Some folds did not converge, so gamma may be ill chosen.",
            ConvergenceWarning,
            stacklevel=6,
        )
    pooled = np.concatenate([pooled, -pooled.sum(axis=2, keepdims=True)], axis=2)[:, held].round(9)
    aucs = [np.mean([_auc(each[:, c], seeds.codes[held] == c) for c in classes]) for each in pooled]
    return pd.Series(aucs, index=pd.Index(grid, name="gamma"), name="auc"), int(held.sum())


def _auc(scores: np.ndarray, positive: np.ndarray) -> float:
    # Importing scikit-learn for this would take longer than the whole of a small job.
    negatives = np.sort(scores[~positive])
    ranks = sum(negatives.searchsorted(scores[positive], side) for side in ("left", "right"))
    return float(np.mean(ranks) / 2 / len(negatives))
